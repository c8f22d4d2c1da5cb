/** An operation that a person can run next. The CLI words it as a command, and the board as a button. */
export interface Step {
  operation: StepOperation;
  /** It may lack what only the person can give, such as a prompt. */
  input: StepInput;
}

export type StepOperation =
  | "answer"
  | "batches"
  | "check"
  | "controls"
  | "accept"
  | "diff"
  | "discussions"
  | "fork"
  | "gc"
  | "inbox"
  | "list"
  | "logs"
  | "merge"
  | "pr"
  | "preview"
  | "receipt"
  | "retry"
  | "review"
  | "rewind"
  | "rm"
  | "runtimes"
  | "send"
  | "show"
  | "start"
  | "stop"
  | "update"
  | "wait"
  | "workers";

export interface StepInput {
  task?: string;
  request?: string;
  run?: string;
  runtime?: string;
  /** A recipe's digest. */
  approve?: string;
  findings?: "all";
  failedChecks?: true;
  unsent?: true;
  newSession?: true;
  squash?: true;
  updateSettings?: true;
  follow?: true;
  pull?: true;
}

export function step(operation: StepOperation, task?: string, more: StepInput = {}): Step {
  return { operation, input: { ...(task && { task }), ...more } };
}

/** For a problem in a run, whose code may not have known the task. */
export function forTask(next: Step, task: string): Step {
  const isAboutTask = next.operation === "controls" || next.operation === "logs";
  return isAboutTask ? step(next.operation, task, next.input) : next;
}
