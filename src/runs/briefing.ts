import type { LaunchManifest, SessionOperation } from "../model/manifest.ts";

/** What follows the prompt: who it comes from, and whatever the session does not know yet. */
export function briefing(
  { taskId, workspace, settings, resent }: LaunchManifest,
  operation: SessionOperation,
): string[] {
  const checks = settings.checks.map(({ command }) => `\`${command}\``).join(", ");
  const introduction = [
    "The message above is from the user, sent through Belay.",
    `Work only in ${workspace.worktree}, a Git worktree made for this task.`,
    "Leave your changes uncommitted. Do not push, merge or change Git settings.",
    ...(checks ? [`When your turn ends, Belay runs: ${checks}.`] : []),
  ];
  const lines = [
    ...(operation === "resume" ? [] : introduction),
    ...(resent ? ["An earlier attempt at this did not complete. Look at what it left before you repeat a step."] : []),
  ];
  return lines.length === 0 ? [] : [[`<belay task="${taskId}">`, ...lines, "</belay>"].join("\n")];
}
