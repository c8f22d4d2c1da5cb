/** Work that is no task still has a task's record, and with it the queue, the journal and recovery. */
export type TaskKind = "task" | "design" | "discussion" | "preview" | "refinement" | "recipe" | "trial";

interface Traits {
  /** A person talks to its agent, sees its failures, and can name it by a prefix. */
  isConversation: boolean;
  /** It takes the setup and checks of the checkout's settings, afresh for each run. */
  followsProject: boolean;
  /** Its editing turns get the user's tool servers. */
  hasToolServers: boolean;
  /** When its worktree goes: with the record, as its run ends, or then if the agent has changed nothing. */
  worktreeEnds: "with-record" | "with-run" | "if-unchanged";
  /** The command that made it removes it, so one that is left was cut off. */
  isTemporary: boolean;
}

const ASIDE: Traits = {
  isConversation: false,
  followsProject: false,
  hasToolServers: false,
  worktreeEnds: "with-record",
  isTemporary: false,
};

export const TASK_KINDS: Record<TaskKind, Traits> = {
  task: { ...ASIDE, isConversation: true, followsProject: true, hasToolServers: true },
  /** A web page, in a repository of its own. */
  design: { ...ASIDE, isConversation: true },
  /** One speaker's turn. Its changes stay, as evidence. */
  discussion: { ...ASIDE, worktreeEnds: "if-unchanged" },
  /** One start of a task's preview, or of a design's canvas. */
  preview: { ...ASIDE, worktreeEnds: "with-run" },
  /** An agent turns a rough request into a prompt. */
  refinement: { ...ASIDE, isTemporary: true },
  /** An agent drafts a preview's recipe. */
  recipe: { ...ASIDE, worktreeEnds: "with-run", isTemporary: true },
  /** Settings that are proposed get a try. */
  trial: { ...ASIDE, isTemporary: true },
};

export function kindsWith(trait: "isConversation" | "isTemporary"): TaskKind[] {
  return (Object.keys(TASK_KINDS) as TaskKind[]).filter((kind) => TASK_KINDS[kind][trait]);
}
