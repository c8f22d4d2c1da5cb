import { BelayError } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import type { Usage } from "../model/task.ts";
import type { ExtensionId } from "./acp/extensions/ids.ts";
import type { Footprint, Variables, Work } from "./footprint.ts";
import type { ServerDescriptor } from "./tool-servers.ts";

/** What Belay knows about one runtime. It is data: behaviour that differs is an adapter or a named extension. */
export interface Profile {
  id: string;
  aliases: string[];
  label: string;
  tier: "native" | "registered-acp" | "generic-acp";
  adapter: Launcher["adapter"];
  command: string;
  args: string[];
  /** Run with `args`, a supported executable prints something that matches every pattern. */
  identity?: {
    args: string[];
    patterns: RegExp[];
    /** The variable that moves its state, for a program that leaves files there when it only prints its help. */
    stateVariable?: string;
  };
  /** At its first start it replaces a file that a sandbox guards, so a probe first starts it once outside. */
  setsItselfUp?: boolean;
  /** The oldest release that Belay was seen to work with. */
  minimumVersion?: string;
  /** Beyond the base. Exact names; a trailing `*` marks a sensitive one. */
  environment: { id: string; names: string[] };
  /** Variables that Belay sets for it, unless the user passes on their own. */
  variables?: Record<string, string>;
  /** Variables from which it takes its temporary folder, in place of TMPDIR. */
  temporary?: string[];
  /** A variable that would win over a control. It is left out when the person has chosen that control. */
  overridingVariables?: Partial<Record<string, string>>;
  /** Arguments that name the tool servers, for an agent that takes them only as it starts. It may write in `scratch`. */
  toolServerArgs?: (servers: ServerDescriptor[], scratch: string) => string[];
  /**
   * Set before every prompt, and not open to change. A session that does not offer one of them is not prompted.
   * A key is a control's category, or else its id.
   */
  requiredControls?: Record<string, string>;
  /** Its own restriction for a read-only turn. `args` and `requiredControls` take the place of the usual ones. */
  readOnly?: Partial<Pick<Profile, "args" | "requiredControls">> & {
    /** Arguments for a sandbox of its own, which cannot start inside Belay's. There a read-only mount takes its place. */
    ownSandbox?: string[];
    /** What it writes to standard error if it goes on without that sandbox. */
    unsandboxed?: RegExp;
  };
  /** Files in the worktree through which the agent would start programs unasked on a later turn. */
  guardedPaths: string[];
  /** Instructions that it also reads from the folders above a project, and a folder of which it reads every file. */
  inherits?: { names: string[]; into: string };
  /** For the environment that it will have. */
  footprint?: (env: Variables, work?: Work) => Footprint;
  /** What the agent does without asking, so that no preset has a say. It completes "It never asks before …". */
  unasked: string;
  /** What a rejection does to the turn. It completes "A rejection …". */
  onReject: string;
  /** What it is known to report while a turn goes on, so that a budget can stop the turn. */
  liveUsage?: (keyof Usage)[];
  /** Its default effort in Design, and whether it can read Design's guides only as a directory of its session. */
  design?: { effort?: string; needsDirectories?: boolean };
  /** How to install it and how to sign in, each worded to follow "hint:". */
  install: string;
  signIn: string;
  /** The command of its own terminal program that goes on with a session, whose id follows. */
  resume?: string;
  extensions?: ExtensionId[];
}

export function notSignedIn({ label, signIn }: Profile): BelayError {
  return new BelayError("sign-in-required", `${label} is installed but not signed in.`, `${signIn}.`);
}

/** The agent answered, and the answer was no. */
export function agentError({ label }: Profile, what: string, detail: string): BelayError {
  return new BelayError("agent-error", `${label} answered ${what} with an error: ${detail}`, "fix what it reports.");
}

export function agentExited(): BelayError {
  return new BelayError(
    "agent-exited",
    "The agent ended without a reply.",
    "correct what it wrote of, or the `command` and `args` that start it.",
  );
}
