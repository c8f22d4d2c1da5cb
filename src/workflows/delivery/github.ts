import { execFile } from "node:child_process";
import * as z from "zod";
import { ignore } from "../../diagnostics/log.ts";
import type { GitPlace } from "../../git/git.ts";
import { addressesOf } from "../../git/remote.ts";
import { BelayError, errorCode } from "../../model/error.ts";
import type { PullRequest } from "../../model/evidence.ts";

const ADDRESS = /^(?:\w+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+)?[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;
const NOT_SIGNED_IN = 4;
const OPENING = "<!-- belay -->";
const CLOSING = "<!-- /belay -->";
const CHECK_STATES: Record<string, PullRequest["checks"][number]["status"]> = {
  SUCCESS: "passed",
  NEUTRAL: "skipped",
  SKIPPED: "skipped",
  "": "pending",
  PENDING: "pending",
  EXPECTED: "pending",
};
const REVIEWS: Record<string, PullRequest["review"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  REVIEW_REQUIRED: "required",
};

const text = z.string().catch("");
/** A check run has the first three fields, and a commit status the others. */
const check = z.object({ name: text, conclusion: text, detailsUrl: text, context: text, state: text, targetUrl: text });
const viewed = z.object({
  url: z.string(),
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  isDraft: z.boolean(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  body: text,
  reviewDecision: text,
  statusCheckRollup: z.array(check).nullish(),
  mergeCommit: z.object({ oid: z.string() }).nullish(),
  commits: z.array(z.object({ oid: z.string() })).nullish(),
});

export interface Viewed {
  pullRequest: PullRequest;
  body: string;
  base: string;
  commits: string[];
  mergeCommit: string | undefined;
}

interface Draft {
  /** As `host/owner/name`. */
  repository: string;
  head: string;
  base: string;
  title: string;
  summary: string;
  evidence: string;
}

/** The remote as `host/owner/name`, if it is on a host that `gh` is set up for. No other host is sent a token. */
export async function findGitHub(place: GitPlace, remote: string): Promise<string | undefined> {
  if (process.env.GH_REPO) return process.env.GH_REPO;
  for (const address of await addressesOf(place, remote)) {
    const [, host, name] = ADDRESS.exec(address) ?? [];
    if (!host || host.startsWith(".")) continue;
    const known = ["github.com", process.env.GH_HOST].includes(host);
    // `gh` fails for a host that it is not set up for.
    if (known || (await gh(["config", "get", "--host", host, "user"]).catch(() => "")).trim()) return `${host}/${name}`;
  }
  return undefined;
}

/** One that is open already is reused. */
export async function openPullRequest(
  { repository, head, base, title, summary, evidence }: Draft,
  signal?: AbortSignal,
): Promise<PullRequest> {
  const place = [`--repo=${repository}`, `--head=${head}`];
  const listed = await gh(["pr", "list", ...place, "--state=open", "--json=url,isCrossRepository"], { signal });
  const open = z
    .array(z.object({ url: z.string(), isCrossRepository: z.boolean().catch(false) }))
    .parse(JSON.parse(listed));
  const create = ["pr", "create", ...place, "--draft", `--base=${base}`, `--title=${title}`, "--body-file=-"];
  const url =
    open.find((each) => !each.isCrossRepository)?.url ??
    (await gh(create, { input: `${summary}\n\n${sectionOf(evidence)}`.trim(), signal })).trim();
  return writeEvidence(url, evidence, signal);
}

/** Only Belay's own section of the body is replaced. */
export async function writeEvidence(url: string, evidence: string, signal?: AbortSignal): Promise<PullRequest> {
  const section = sectionOf(evidence);
  const { pullRequest, body } = await viewPullRequest(url, signal);
  const from = body.indexOf(OPENING);
  const to = body.lastIndexOf(CLOSING);
  const updated =
    from >= 0 && to > from
      ? body.slice(0, from) + section + body.slice(to + CLOSING.length)
      : `${body}\n\n${section}`.trim();
  if (updated !== body) {
    // `gh pr edit` of older versions asks for fields that GitHub no longer has.
    const { host, pathname } = new URL(url);
    const path = `repos${pathname.replace(/\/pull\/(?=\d+$)/, "/pulls/")}`;
    await gh(["api", `--hostname=${host}`, "--method=PATCH", path, "--input=-"], {
      input: JSON.stringify({ body: updated }),
      signal,
    });
  }
  return pullRequest;
}

export async function viewPullRequest(url: string, signal?: AbortSignal): Promise<Viewed> {
  const fields = Object.keys(viewed.shape).join();
  const found = viewed.parse(JSON.parse(await gh(["pr", "view", url, `--json=${fields}`], { signal })));
  const checks = (found.statusCheckRollup ?? []).map((each) => ({
    name: each.name || each.context,
    status: CHECK_STATES[each.conclusion || each.state] ?? "failed",
    url: each.detailsUrl || each.targetUrl || null,
  }));
  const state = ({ OPEN: found.isDraft ? "draft" : "open", CLOSED: "closed", MERGED: "merged" } as const)[found.state];
  return {
    pullRequest: {
      url: found.url,
      state,
      head: found.headRefOid,
      checks,
      review: REVIEWS[found.reviewDecision] ?? null,
    },
    body: found.body,
    base: found.baseRefName,
    commits: [found.headRefOid, ...(found.commits ?? []).map(({ oid }) => oid)],
    mergeCommit: found.mergeCommit?.oid,
  };
}

/** Whether `gh` is missing or signed out. */
export function isUnavailable(error: unknown): error is BelayError {
  return errorCode(error) === "github-unavailable";
}

function sectionOf(evidence: string): string {
  return `${OPENING}\n${evidence}\n${CLOSING}`;
}

/** It runs in no repository, so it reads nothing that an agent wrote. */
function gh(
  args: string[],
  { input = "", signal }: { input?: string; signal?: AbortSignal | undefined } = {},
): Promise<string> {
  const env = {
    ...process.env,
    GH_PROMPT_DISABLED: "1",
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_FORCE_TTY: "",
    CLICOLOR_FORCE: "0",
  };
  return new Promise((resolve, reject) => {
    const child = execFile(
      "gh",
      args,
      { cwd: "/", env, signal, maxBuffer: 64 * 1024 * 1024 },
      (error, output, complaint) => {
        if (!error) return resolve(output);
        if (error.code === "ENOENT")
          return reject(new BelayError("github-unavailable", "The GitHub CLI is not installed.", "install `gh`."));
        if (error.code === NOT_SIGNED_IN || complaint.includes("HTTP 401"))
          return reject(
            new BelayError("github-unavailable", "The GitHub CLI is not signed in.", "run `gh auth login`."),
          );
        const message = `gh ${args.slice(0, 2).join(" ")} failed: ${complaint.trim() || error.message}`;
        reject(
          new BelayError("github-failed", message, "fix that and run the command again. It pushes nothing twice."),
        );
      },
    );
    child.stdin?.on("error", ignore("its exit code says what went wrong")).end(input);
  });
}
