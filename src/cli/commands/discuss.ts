import { setTimeout as sleep } from "node:timers/promises";
import { openLibrary } from "../../library/library.ts";
import {
  type Discussion,
  type DiscussionMessage,
  type DiscussOptions,
  describeStance,
  isCritic,
  openConcern,
} from "../../model/discussion.ts";
import { isEnded } from "../../model/task.ts";
import { safe, safeLine } from "../../model/wording.ts";
import { shortName } from "../../runtimes/registry.ts";
import { catchInterrupt } from "../attend.ts";
import { EXIT, type ExitCode, exitCodeFor, type Flags, note, print, refuseFlags, warn, write } from "../output.ts";
import { renderFindings } from "../render/evidence.ts";
import { clip, indent, paint, table, withHint } from "../text.ts";
import { type LaunchFlags, readPrompt } from "./launch.ts";

const POLL_MS = 100;

type DiscussFlags = LaunchFlags & Omit<DiscussOptions, "prompt"> & { runtime?: string[]; continue?: string };

export async function discuss(prompt: string, flags: DiscussFlags): Promise<ExitCode> {
  const { discussions } = await openLibrary();
  const { signal } = catchInterrupt();
  const options = { ...flags, prompt: await readPrompt(prompt), runtimes: flags.runtime, attachments: flags.attach };
  let discussion = await discussions.ask({ ...options, discussion: flags.continue, signal });
  const { id } = discussion;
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
  for (;;) {
    for (const [position, message] of replies().entries()) {
      const key = message.role === "agent" ? String(position) : message.role;
      if (flags.json || !isEnded(message.state) || shown.has(key)) continue;
      shown.add(key);
      await write(`\n${renderMessage(message)}\n`);
    }
    if (!discussion.busy) break;
    await sleep(POLL_MS);
    discussion = await (signal.aborted ? discussions.stop(id) : discussions.get(id));
  }
  const concern = openConcern(replies());
  if (concern) warn(concern);
  const next = [`discuss "…" --continue ${id}`, `run "…" --from ${id}`].map((command) =>
    paint("cyan", `belay ${command}`),
  );
  await print(flags, discussion, () => `\n${paint("dim", "next")}  ${next.join(" · ")}`);
  if (signal.aborted) return EXIT.interrupted;
  return exitCodeFor((replies().find(({ state }) => state === "completed") ?? replies()[0])?.state);
}

export async function discussions(
  id: string | undefined,
  flags: Flags & { stop?: boolean; rm?: boolean },
): Promise<ExitCode> {
  const { discussions } = await openLibrary();
  if (id === undefined) {
    refuseFlags(flags, ["stop", "rm"], "needs a discussion's id");
    return print(flags, await discussions.list(), renderList);
  }
  const discussion = await (flags.stop ? discussions.stop(id) : discussions.get(id));
  if (!flags.rm) return print(flags, discussion, ({ messages }) => messages.map(renderMessage).join("\n\n"));
  await discussions.remove(discussion.id);
  return print(flags, { id: discussion.id }, () => `Removed ${discussion.id}.`);
}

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
