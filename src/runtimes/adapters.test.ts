import { PassThrough, Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkedHost, expectType } from "../../test/support/checked-host.ts";
import { holds } from "../../test/support/fuzz.ts";
import { damaged } from "../../test/support/mutate.ts";
import { ACP, CODEX, CWD, type Dialogue, type Sample } from "../../test/support/wire-samples.ts";
import { BelayError } from "../model/error.ts";
import { EXTENSIONS } from "./acp/extensions/index.ts";
import { ADAPTERS } from "./adapters.ts";
import { codex } from "./codex/profile.ts";
import type { Profile } from "./profile.ts";

const plain = { ...codex, adapter: "acp-stdio" } as const;
const AGENTS: [string, Profile, Dialogue][] = [
  ["ACP", plain, ACP],
  ["ACP with every extension", { ...plain, extensions: Object.keys(EXTENSIONS) }, ACP],
  ["Codex", codex, CODEX],
];

/** The adapter before an agent in memory. `spell` gives the JSON of each reply, and of what follows it. */
async function connect(profile: Profile, dialogue: Dialogue, agrees: boolean, spell: (valid: object) => string) {
  const checked = checkedHost(agrees);
  const stdout = new PassThrough();
  const answers: { id: string; error?: { code: number } }[] = [];
  const send = (method: string, params: string, id?: string) =>
    stdout.write(`{${id ? `"id":"${id}",` : ""}"method":"${method}","params":${params}}\n`);
  const notify = (sample?: Sample) => sample && send(sample[0], spell(sample[1]));
  let endTurn = () => {};
  const stdin = new Writable({
    write(line, _, done) {
      const message = JSON.parse(line);
      const { id, method } = message;
      const reply = () => stdout.write(`{"id":${id},"result":${spell(dialogue.replies[method] ?? {})}}\n`);
      if (!method) answers.push(message);
      else if (method === dialogue.prompt && !dialogue.ending) endTurn = reply;
      else if (id !== undefined && stdout.writable) reply();
      notify(dialogue.follows[method]);
      done();
    },
  });
  const { adapter } = await ADAPTERS[profile.adapter]();
  const launch = await adapter({ profile, host: checked.host, cwd: CWD, sandboxed: true, approvals: "ask", env: {} });
  const connection = launch.connect({ stdin, stdout });
  /** Plays a whole run. The agent then exits, which ends any wait for a message that was damaged. */
  async function run(during = () => {}) {
    const steps = async () => {
      await connection.handshake();
      await connection.openSession({ operation: "create", sessionId: null, costSoFar: 0 });
      await connection.models();
      const ended = connection.prompt([{ type: "text", text: "work" }]);
      during();
      endTurn();
      notify(dialogue.ending);
      return ended;
    };
    const outcome = steps().catch((error: unknown) => error);
    // Nothing here waits on more than the event loop.
    for (let turns = 0; turns < 3; turns++) await setImmediate();
    stdout.end();
    await connection.drained;
    for (const control of connection.controls()) expectType("Control", control);
    checked.check();
    return outcome;
  }
  return { ...checked, answers, send, run };
}

describe.for(AGENTS)("%s", ([, profile, dialogue]) => {
  it("completes a turn of damaged messages, with valid events and one answer to each request", async () => {
    const samples = [...dialogue.notifications, ...dialogue.requests];
    const messages = fc.tuple(...samples.map(([, params]) => damaged(params)));
    const property = fc.asyncProperty(messages, fc.boolean(), async (params, agrees) => {
      const { run, send, answers, entries } = await connect(profile, dialogue, agrees, JSON.stringify);
      const ids = samples.map((sample, at) => (dialogue.requests.includes(sample) ? `request-${at}` : undefined));
      const outcome = await run(() => {
        for (const [at, [method]] of samples.entries()) send(method, params[at].json(), ids[at]);
      });
      expect(outcome).toEqual({ state: "completed", stopReason: "end_turn" });
      expect(answers.map(({ id }) => id).sort()).toEqual(ids.filter(Boolean).sort());
      // These two are how the transport reports a handler that threw.
      expect(answers.filter(({ error }) => error?.code === -32603)).toEqual([]);
      expect(entries.filter(({ kind }) => kind === "agent.diagnostic")).toEqual([]);
    });
    await holds(property, 50);
  });

  it("goes on after a damaged reply, or fails with an error of Belay's own", async () => {
    const others = [...Object.values(dialogue.follows), dialogue.ending].flatMap((sample) => sample?.[1] ?? []);
    const valid = [...Object.values(dialogue.replies), ...others];
    const fault = fc.constantFrom(...valid).chain((reply) => fc.tuple(fc.constant(reply), damaged(reply, 4)));
    const property = fc.asyncProperty(fault, async ([reply, { json }]) => {
      const spell = (each: object) => (each === reply ? json() : JSON.stringify(each));
      const outcome = await (await connect(profile, dialogue, true, spell)).run();
      if (outcome instanceof Error && !(outcome instanceof BelayError)) throw outcome;
    });
    await holds(property, 50);
  });
});
