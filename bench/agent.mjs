// An ACP agent whose prompt names one of these behaviours, and gives its arguments.
import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "./acp.mjs";

const now = () => performance.timeOrigin + performance.now();
/** Random, so that compression takes off no more than the quarter that Base64 adds. */
const line = (length) =>
  `${randomBytes(length)
    .toString("base64")
    .slice(0, length - 1)}\n`;
const call = (id, rest) => ({ sessionUpdate: "tool_call_update", toolCallId: id, title: "Work", ...rest });

const BEHAVIOURS = {
  async chunks({ say }, count) {
    for (let n = 0; n < count; n++) {
      const full = say(`chunk ${n}\n`);
      if (full !== true) await full;
    }
  },

  write: (_, path) => writeFileSync(path, ""),

  ask: ({ ask }) => ask("Wait"),

  /** Says the time at a steady pace, and now and then when a request was answered, until the file `stop` exists. */
  async clock({ say, ask }, everyMs, askMs) {
    const asking = async () => {
      for (;;) {
        await sleep(askMs * (0.5 + Math.random()));
        await ask("Go on");
        say(`answered ${now()}\n`);
      }
    };
    void asking();
    for (let due = now(); !existsSync("stop"); due += everyMs) {
      await sleep(due - now());
      say(`at ${now()}\n`);
    }
  },

  async text({ say }, count, length, everyMs) {
    for (let n = 0; n < count; n++) {
      await say(line(length));
      if (everyMs) await sleep(everyMs);
    }
  },

  /** Each update of a tool call holds all its output so far. */
  async repeat({ update }, calls, updates, length, everyMs) {
    for (let id = 0; id < calls; id++) {
      for (let n = 0, text = ""; n < updates; n++) {
        text += line(length);
        await update(call(`${id}`, { content: [{ type: "content", content: { type: "text", text } }] }));
        if (everyMs) await sleep(everyMs);
      }
      await update(call(`${id}`, { status: "completed" }));
    }
  },

  /** Each diff holds the whole of one file before and after a line is added. */
  async diffs({ update }, count, lines) {
    const file = Array.from({ length: lines }, () => line(100));
    for (let n = 0; n < count; n++) {
      const oldText = file.join("");
      file.splice(Math.floor(Math.random() * lines), 0, line(100));
      const content = [{ type: "diff", path: "large.txt", oldText, newText: file.join("") }];
      await update(call(`${n}`, { status: "completed", content }));
    }
  },
};

serve((prompt, agent) => {
  const [name, ...args] = prompt.split(" ");
  return BEHAVIOURS[name](agent, ...args.map((arg) => (Number.isNaN(Number(arg)) ? arg : Number(arg))));
});
