import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Problem } from "../model/error.ts";
import type { RunOptions } from "../model/options.ts";
import type { Request } from "../model/request.ts";
import type { Task } from "../model/task.ts";
import type { Client } from "../operations/client.ts";

/** Plain text from the command line's own renderers, so that an editor and a terminal say the same. */
export interface Wording {
  summary(task: Task): string;
  hint(problem: Problem): string;
  howToDecide(request: Request): string;
}

/** What every new task gets. */
export type TaskDefaults = Pick<
  RunOptions,
  "runtime" | "model" | "effort" | "approvals" | "sandbox" | "checks" | "fix" | "plan"
>;

/** What the editor said that it can show. */
export interface Abilities {
  forms: boolean;
  switches: boolean;
}

/** What the parts of one session share. */
export interface SessionContext {
  belay: Client;
  wording: Wording;
  abilities: Abilities;
  /** Aborts when the editor has gone, or has loaded the session anew. */
  closed: AbortSignal;
  /** Resolves once the editor can take more. */
  update(update: SessionUpdate): Promise<void>;
  /** Asks the editor, for this session. After `withdrawn`, its answer may still come. */
  ask(method: string, params: object, withdrawn: AbortSignal): Promise<unknown>;
}
