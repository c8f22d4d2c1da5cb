import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { BelayError } from "../../model/error.ts";
import type { LaunchContext } from "../adapter.ts";
import { maybe, text } from "../wire.ts";

/**
 * A thread that starts with leave to write makes Codex record the repository as trusted in the user's `config.toml`,
 * and start the programs that `.codex/` names. Calling it untrusted instead would cost the model its AGENTS.md.
 * So every thread opens read-only and is then switched, which leaves trust as the user set it.
 */
export const OPENING = { id: ":read-only", sandbox: "readOnly" };
export const WORKING = { id: "belay", sandbox: "workspaceWrite" };
/** Codex's own sandbox cannot start inside every other, and where it can, it takes away Git's index and the caches. */
const EXTERNAL = { id: undefined, sandbox: "externalSandbox" };

export interface PermissionProfile {
  id: string | undefined;
  sandbox: string;
}

/** What a thread works under, and the settings that switch to it. */
export function workingPermissions({ sandboxed, readOnly }: LaunchContext): {
  profile: PermissionProfile;
  change: object;
} {
  const networkAccess = readOnly ? "restricted" : "enabled";
  if (sandboxed) return { profile: EXTERNAL, change: { sandboxPolicy: { type: EXTERNAL.sandbox, networkAccess } } };
  const profile = readOnly ? OPENING : WORKING;
  return { profile, change: { permissions: profile.id } };
}

/** Without the network, an approved command could not even reach a test server of its own. */
export const WORKING_DEFINITION = { extends: ":workspace", network: { enabled: true } };

/** `untrusted` is the only policy under which Codex also asks about what its sandbox would let through. */
export function asking({ readOnly }: LaunchContext): { approvalPolicy: string; approvalsReviewer: string } {
  // A read-only turn has its sandbox alone, because each question would be rejected and leave it unable to read.
  return { approvalPolicy: readOnly ? "never" : "untrusted", approvalsReviewer: "user" };
}

const sandbox = maybe(z.object({ type: z.string() }));
const roots = maybe(z.array(z.string()));

/** A thread's reply and its later reports say the same in slightly different shapes. */
const report = z
  .object({
    activePermissionProfile: maybe(z.object({ id: z.string() })),
    cwd: text,
    approvalPolicy: z.unknown().optional(),
    approvalsReviewer: text,
    sandbox,
    sandboxPolicy: sandbox,
    runtimeWorkspaceRoots: roots,
    environments: maybe(z.array(z.object({ runtimeWorkspaceRoots: roots }))),
  })
  .catch({});

/** The first way in which the permissions that Codex reports are not the ones asked for. */
export function findMismatch(
  reported: unknown,
  wanted: PermissionProfile,
  context: LaunchContext,
): BelayError | undefined {
  const { cwd } = context;
  const got = report.parse(reported);
  const gotRoots = got.runtimeWorkspaceRoots ?? got.environments?.flatMap((each) => each.runtimeWorkspaceRoots);
  const facts: [name: string, actual: unknown, expected: unknown][] = [
    ["permission profile", got.activePermissionProfile?.id, wanted.id],
    ["sandbox", (got.sandbox ?? got.sandboxPolicy)?.type, wanted.sandbox],
    ["working directory", got.cwd, cwd],
    ["workspace roots", gotRoots, [cwd]],
    ["approval policy", got.approvalPolicy, asking(context).approvalPolicy],
    ["approval reviewer", got.approvalsReviewer, asking(context).approvalsReviewer],
  ];
  const wrong = facts.find(([, actual, expected]) => !isDeepStrictEqual(actual, expected));
  if (!wrong) return undefined;
  const [name, actual, expected] = wrong;
  return new BelayError(
    "permissions-mismatch",
    `Codex reports ${JSON.stringify(actual) ?? "nothing"} as its ${name}, but Belay asked for ${JSON.stringify(expected)}.`,
    "update Codex, and check whether managed settings fix its permissions.",
  );
}
