import type { Actor } from "./actor.ts";
import type { Speaker } from "./discussion.ts";
import type { TaskSettings } from "./manifest.ts";
import type { Recipe } from "./preview.ts";

/** What a run is for, with what that needs besides the task. */
export type Job = Work & {
  /** Of a run without an agent, as they were when it was asked for. */
  settings?: TaskSettings | undefined;
  /** Who asked for it. The first release did not record that. */
  actor?: Actor;
};

export type Work =
  /** `fix` counts the turns in a row that Belay started itself, to return failed checks. */
  | { purpose: "edit"; fix: number }
  | { purpose: "check"; prove: boolean }
  | { purpose: "review"; tree: string }
  | { purpose: "refine" }
  | { purpose: "discuss"; round: number; role: Speaker }
  | { purpose: "preview"; recipe: Recipe; tree: string }
  | { purpose: "recipe" | "canvas" }
  | DeliveryJob
  /** These take moments, so the command that asks for one does it. */
  | { purpose: "accept" | "save" | "rewind" | "update" | "follow" };

export interface DeliveryJob {
  purpose: "merge" | "pr";
  /** The tree that was accepted. */
  tree: string;
  into: string;
  message: string;
  verify: boolean;
  squash?: boolean;
  /** For a pull request. */
  remote: string | null;
  /** What stood against it. Null without force. */
  forced: string[] | null;
}
