import { CLAIMS_REQUEST } from "../model/claims.ts";
import type { LaunchManifest, SessionOperation } from "../model/manifest.ts";

const SANDBOXED =
  "You are in a sandbox with a home of its own: the user's other files are absent, and an unusual host needs their " +
  "approval. If it blocks something that you need, say so.";

const READ_ONLY =
  "This turn is read-only. Do not create, change or delete any file, and run nothing that would. " +
  "Every request for permission is rejected, and any change to the repository fails the turn.";

const PLAN =
  "Do not do the work yet. Read what you need, then give your whole plan as your reply: the steps, the files, and what " +
  "the user must decide. They will approve it or send it back, so do not ask to leave a planning mode.";

/** What follows the prompt: who it comes from, and whatever the session does not know yet. */
export function briefing(
  { taskId, workspace, settings, resent, launcher }: LaunchManifest,
  operation: SessionOperation,
  notes: string[],
  isPlan: boolean,
): string[] {
  const checks = settings.checks.map(({ command }) => `\`${command}\``).join(", ");
  const introduction = [
    "The message beside this note is from the user, sent through Belay.",
    `Work only in ${workspace.worktree}, a Git worktree made for this task.`,
    "You may commit there, or leave that to Belay. Do not push, and do not change the user's own checkout.",
    ...(settings.sandbox ? [SANDBOXED] : []),
    ...(checks
      ? [
          `When your turn ends, Belay runs: ${checks}. They get no ignored file that you made, so declare what you install.`,
        ]
      : []),
    ...(workspace.branch ? [CLAIMS_REQUEST] : []),
  ];
  const lines = [
    // A plan is built in the same conversation, so it begins one like any other turn.
    ...(operation !== "resume" && (isPlan || !launcher.readOnly) ? introduction : []),
    ...(launcher.readOnly ? [READ_ONLY] : []),
    ...(isPlan ? [PLAN] : []),
    ...(settings.approvals === "deny" && !launcher.readOnly
      ? ["The user has set every request for permission to be rejected."]
      : []),
    ...notes,
    ...(resent ? ["An earlier attempt at this did not complete. Look at what it left before you repeat a step."] : []),
  ];
  return lines.length === 0 ? [] : [[`<belay task="${taskId}">`, ...lines, "</belay>"].join("\n")];
}
