// Belay's slash commands. None takes a flag, so none can force a gate.

import type { AvailableCommand } from "@agentclientprotocol/sdk";
import { withBothEnds } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import type { SlashCommand } from "../model/event.ts";
import { nextSteps } from "../model/next.ts";
import { agentOf } from "../model/options.ts";
import type { Task } from "../model/task.ts";
import { agentLine } from "../model/wording.ts";
import { card, verbatim } from "./cards.ts";
import type { SessionContext } from "./context.ts";

const SHOWN_PATCH = 1024 * 1024;
/** Before an agent's command that would be taken for one of Belay's, or that starts with this itself. */
const AGENTS = "agent:";

interface Call extends SessionContext {
  task: string;
  /** What follows the command's name, if anything does. */
  words: string | undefined;
  signal: AbortSignal;
}

interface Command {
  description: string;
  /** What may follow its name. */
  takes?: string;
  /** Returns the task if there are runs to follow. */
  run(call: Call): Promise<Task | undefined>;
}

const COMMANDS = new Map<string, Command>(
  Object.entries<Command>({
    diff: { description: "Show the task's changes", run: showDiff },
    check: { description: "Run the checks again", run: ({ belay, task }) => belay.call("check", { task }) },
    review: {
      description: "Have an agent review the changes, read-only",
      takes: "a runtime, or runtime:model",
      run: ({ belay, task, words, signal }) => belay.call("review", { task, ...(words && agentOf(words)) }, signal),
    },
    merge: {
      description: "Commit the task onto its branch, if the evidence allows it",
      takes: "a commit message",
      run: ({ belay, task, words }) => belay.call("merge", { task, message: words }),
    },
    pr: {
      description: "Push the task and open a draft pull request",
      takes: "a title",
      run: ({ belay, task, words }) => belay.call("pr", { task, title: words }),
    },
    retry: {
      description: "Send again what did not complete",
      run: retry,
    },
  }),
);

export function listCommands(agents: SlashCommand[]): AvailableCommand[] {
  return [
    ...[...COMMANDS].map(([name, { description, takes }]) => ({
      name,
      description: `Belay: ${description}`,
      ...(takes && { input: { hint: `optional: ${takes}` } }),
    })),
    ...agents.map(({ name, description }) => ({
      name: findCommand(`/${name}`) || name.startsWith(AGENTS) ? AGENTS + name : name,
      description: agentLine(description),
    })),
  ];
}

/** The command of Belay's that a prompt starts with, if any. */
export function findCommand(prompt: string): ((call: Omit<Call, "words">) => Promise<Task | undefined>) | undefined {
  const [, name = "", rest = ""] = /^\/(\S+)(.*)$/s.exec(prompt.trim()) ?? [];
  const command = COMMANDS.get(name);
  if (!command) return undefined;
  const words = rest.trim() || undefined;
  return async (call) => {
    if (words && (!command.takes || words.startsWith("-"))) {
      const message = `/${name} takes ${command.takes ? `only ${command.takes}` : "nothing after its name"}.`;
      throw new BelayError("usage", message, "for anything more, use the board or a terminal.");
    }
    return command.run({ ...call, words });
  };
}

/** The prompt with the agent's own name for its command. */
export function forAgent(prompt: string): string {
  return prompt.startsWith(`/${AGENTS}`) ? `/${prompt.slice(AGENTS.length + 1)}` : prompt;
}

/** Starting a task from the backlog also moves it to its branch's tip. */
async function retry({ belay, task, signal }: Call): Promise<Task> {
  const isInBacklog = nextSteps(await belay.call("show", { task })).includes("start");
  return isInBacklog ? belay.call("start", { task }, signal) : belay.call("retry", { task }, signal);
}

async function showDiff({ belay, task, update }: Call): Promise<undefined> {
  const { patch, redacted } = await belay.call("diff", { task });
  const text = new TextDecoder().decode(patch);
  const remarks = [redacted && "with a secret masked", text.length > SHOWN_PATCH && "too long to show whole"];
  const title = text === "" ? "no changes" : [`the changes of task ${task}`, ...remarks].filter(Boolean).join(", ");
  await update(card(title, "", { content: verbatim(withBothEnds(text, SHOWN_PATCH), "diff") }));
}
