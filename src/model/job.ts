import type { Actor } from "./actor.ts";
import type { Speaker } from "./discussion.ts";
import type { Review } from "./evidence.ts";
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
  /** `fix` counts the turns in a row that Belay started itself, to return failures, findings or conflicts. */
  | {
      purpose: "edit";
      fix: number;
      /** Belay wrote all of the prompt, from failures or findings. */
      composed?: boolean | undefined;
      /** The agent changes nothing, and proposes a plan for a person to decide on. */
      plan?: boolean | undefined;
      /** The prompt has words of these people, who cannot write to the repository. A person approves it first. */
      outsiders?: string[] | undefined;
      carries?: Carried | undefined;
    }
  | { purpose: "check"; prove: boolean }
  /** `earlier` stands again if this one is stopped. */
  | { purpose: "review"; tree: string; earlier?: Review | null }
  | { purpose: "refine" }
  | { purpose: "discuss"; round: number; role: Speaker }
  | { purpose: "preview"; recipe: Recipe; tree: string }
  | { purpose: "recipe" | "canvas" }
  | DeliveryJob
  /** The command that asks for one of these does it. */
  | { purpose: "accept" | "save" | "rewind" | "update" | "follow" | "shell" }
  /** `branch` is the name that it gives the task's. */
  | { purpose: "change"; branch?: string };

/** What a turn has from the pull request, so that none of it goes to the agent twice. */
export interface Carried {
  /** Each as its commit and its name. */
  checks: string[];
  /** Their ids, in the prompt's order. */
  comments: string[];
}

export interface DeliveryJob {
  purpose: "merge" | "pr";
  /** The tree that was accepted. */
  tree: string;
  into: string;
  message: string;
  /** Of a new pull request. The default is the subject of the message. */
  title?: string | undefined;
  /** A person gave the title, so a pull request that is open already takes it too. */
  retitle?: boolean | undefined;
  ready?: boolean | undefined;
  /** The one to open the pull request in. */
  project?: string | undefined;
  /** The branch of the one task that it is stacked on. While that `isOpen`, the pull request is to be merged there. */
  stacked?: { branch: string; isOpen: boolean } | undefined;

  /** What a person wrote in place of the agent's summary. */
  body?: string | undefined;
  verify: boolean;
  squash?: boolean;
  /** For a pull request. */
  remote: string | null;
  /** What stood against it. Null without force. */
  forced: string[] | null;
}

export function isPlan(job: Work | undefined): boolean {
  return job?.purpose === "edit" && job.plan === true;
}
