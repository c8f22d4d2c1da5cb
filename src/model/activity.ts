import type { Entry } from "./event.ts";

/** The entries with which a run turns to something else. */
export const ACTIVITIES = [
  "run.started",
  "setup.started",
  "setup.finished",
  "prompt.sent",
  "tool.started",
  "tool.updated",
  "tool.finished",
  "turn.ended",
  "check.started",
  "trial.started",
  "hooks.started",
  "delivery.updated",
  "run.stop-requested",
] as const;

export const checking = (command: string): string => `Check: ${command}`;

/** What a run is doing after this entry, if the entry tells. */
export function activityAfter({ kind, payload }: Entry): string | undefined {
  switch (kind) {
    case "run.started":
      return payload.purpose === "merge" || payload.purpose === "pr" ? "Preparing the delivery" : "Starting";
    case "setup.finished":
      return "Starting";
    case "setup.started":
      return `Setup: ${payload.command}`;
    case "prompt.sent":
    case "tool.finished":
      return "Working";
    case "thought.delta":
      return "Thinking";
    case "message.delta":
      return "Answering";
    case "tool.started":
    case "tool.updated":
      return payload.title;
    case "turn.ended":
      return "Looking at the changes";
    case "check.started":
      return checking(payload.command);
    case "trial.started":
      return `Trying ${payload.subject}`;
    case "hooks.started":
      return "Hooks";
    case "delivery.updated":
      return { merging: "Merging", pushing: "Pushing", pushed: "Asking the forge", merged: "Finishing" }[payload.state];
    case "run.stop-requested":
      return "Stopping";
    default:
      return undefined;
  }
}
