import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { during } from "../../diagnostics/progress.ts";
import {
  type Discussion,
  type DiscussionMessage,
  describeStance,
  isCritic,
  openConcern,
} from "../../model/discussion.ts";
import { isEnded } from "../../model/task.ts";
import { safe, safeLine } from "../../model/wording.ts";
import * as operations from "../../operations/discussions.ts";
import { flag } from "../../operations/fields.ts";
import { shortName } from "../../runtimes/registry.ts";
import { catchInterrupt } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH } from "../launch.ts";
import { EXIT, exitCodeFor, note, print, refuseFlags, warn, write } from "../output.ts";
import { renderFindings } from "../render/evidence.ts";
import { clip, indent, paint, table, withHint } from "../text.ts";

const POLL_MS = 100;

export const discuss = command({
  ...basedOn(operations.discuss),
  group: "Discuss, preview and design",
  arguments: "<prompt>",
  examples: [
    { line: 'belay discuss "where are dates parsed?"', does: "Ask one agent" },
    {
      line: 'belay discuss "is this migration safe?" --task 7k2f --runtime AGENT --runtime OTHER',
      does: "Ask two agents about a task's files",
    },
  ],
  json: "`Discussion`",
  own: DETACH,
  async action(input, flags) {
    const belay = await connect();
    const { signal } = catchInterrupt();
    let discussion = await belay.call("discuss", input, signal);
    const { id } = discussion;
    if (discussion.taskIsGone) warn(`Task ${discussion.taskId} is gone, so the agents read your checkout.`);
    if (flags.detach && !signal.aborted)
      return print(flags, discussion, () => `\`belay discussions ${id}\` shows the answers.`);

    const round = discussion.messages.at(-1)?.round;
    const replies = (): DiscussionMessage[] =>
      discussion.messages.filter((each) => each.round === round && each.role !== "user");
    note(
      paint(
        "dim",
        [id, discussion.mode, ...discussion.runtimes, ...(discussion.confined ? [] : ["unconfined"])].join(" · "),
        process.stderr,
      ),
    );
    // Several answers at once could not be read, so each is printed whole when it ends.
    const shown = new Set<string>();
    const follow = async (): Promise<void> => {
      for (;;) {
        for (const [position, message] of replies().entries()) {
          const key = message.role === "agent" ? String(position) : message.role;
          if (flags.json || !isEnded(message.state) || shown.has(key)) continue;
          shown.add(key);
          await write(`\n${renderMessage(message)}\n`);
        }
        if (!discussion.busy) break;
        await sleep(POLL_MS);
        discussion = await belay.call(signal.aborted ? "stopDiscussion" : "showDiscussion", { discussion: id });
      }
    };
    const awaited = (): string[] =>
      replies().flatMap(({ state, runtime }) => (isEnded(state) ? [] : shortName(runtime ?? "")));
    await during(() => `Waiting for ${awaited().join(", ") || "the next speaker"}`, follow);
    const concern = openConcern(replies());
    if (concern) warn(concern);
    const next = [`discuss "…" --continue ${id}`, `run "…" --from ${id}`].map((command) =>
      paint("cyan", `belay ${command}`),
    );
    await print(flags, discussion, () => `\n${paint("dim", "next")}  ${next.join(" · ")}`);
    if (signal.aborted) return EXIT.interrupted;
    return exitCodeFor((replies().find(({ state }) => state === "completed") ?? replies()[0])?.state);
  },
});

export const discussions = command({
  summary: "List discussions, or show one",
  group: "Discuss, preview and design",
  arguments: "[id]",
  examples: [{ line: "belay discussions 6t2b", does: "Read a discussion again" }],
  json: "`Discussion`. Without an id, `Discussion[]`. With `--rm`, `{id}`",
  own: { id: z.string().optional(), stop: flag("stop its agents"), rm: flag("remove it") },
  async action(_, { id, ...flags }) {
    const belay = await connect();
    if (id === undefined) {
      refuseFlags(flags, ["stop", "rm"], "needs a discussion's id");
      return print(flags, await belay.call("discussions", {}), renderList);
    }
    const discussion = await belay.call(flags.stop ? "stopDiscussion" : "showDiscussion", { discussion: id });
    if (!flags.rm) return print(flags, discussion, ({ messages }) => messages.map(renderMessage).join("\n\n"));
    await belay.call("removeDiscussion", { discussion: discussion.id });
    return print(flags, { id: discussion.id }, () => `Removed ${discussion.id}.`);
  },
});

function renderList(discussions: Discussion[]): string {
  if (discussions.length === 0) return 'No discussions yet. Start one with `belay discuss "a question"`.';
  return table(
    discussions.map(({ id, title, mode, busy }) => [id, clip(safeLine(title), 60), mode, busy ? "in progress" : ""]),
  );
}

function renderMessage(message: DiscussionMessage): string {
  const { role, runtime, model, text, state, error, critique } = message;
  if (role === "user") return paint("bold", indent(safe(text.trim()), "> "));
  const who = paint(
    "bold",
    safeLine([role !== "agent" && `${role}:`, shortName(runtime ?? ""), model].filter(Boolean).join(" ")),
  );
  const remark = state !== "completed" ? paint("yellow", state) : isCritic(role) ? describeStance(message) : "";
  const body = critique ? [safe(critique.summary), ...renderFindings(critique.findings)] : [safe(text.trim())];
  const fault = error ? [withHint(error)] : [];
  return [`${who}  ${remark}`.trimEnd(), ...[...body, ...fault].filter(Boolean).map((part) => indent(part))].join("\n");
}
