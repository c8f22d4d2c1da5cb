import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { cutBytes, holds, textOf } from "../../test/support/fuzz.ts";
import { damaged } from "../../test/support/mutate.ts";
import { JsonRpcPeer, type RpcHandlers } from "./json-rpc.ts";

async function hear(chunks: Buffer[], handlers: Partial<RpcHandlers> = {}) {
  const stdin = new PassThrough();
  const written = text(stdin);
  const heard: [method: string, params: unknown][] = [];
  const noise: string[] = [];
  const peer = new JsonRpcPeer(
    { stdin, stdout: Readable.from(chunks) },
    {
      request: async (_, params) => params ?? null,
      notification: (method, params) => void heard.push([method, params]),
      noise: (line) => void noise.push(line),
      ready: async () => {},
      ...handlers,
    },
  );
  const reply = peer.request("ask", {}).catch((error: unknown) => error);
  await peer.drained;
  await setImmediate();
  stdin.end();
  const [, ...answers] = (await written).trimEnd().split("\n");
  return { heard, noise, reply: await reply, answers: answers.map((line) => JSON.parse(line)) };
}

it("loses no message among noise, wherever the bytes are cut", async () => {
  const banner = textOf(["\x1b[0m", "\r", "\n", "[1]", "}", '"', "\ufeff", "{}\n", '{"a":\n'], 4).filter(
    (noise) => !/\{[^\n]*$/.test(noise),
  );
  const message = fc.record({ banner, words: fc.string({ unit: "binary" }), ending: fc.constantFrom("\n", "\r\n") });
  const property = fc.asyncProperty(fc.array(message), fc.array(fc.nat()), async (messages, cuts) => {
    const frames = messages.map(
      ({ banner, words, ending }) => banner + JSON.stringify({ method: "say", params: words }) + ending,
    );
    const { heard } = await hear(cutBytes(frames.join(""), cuts));
    expect(heard).toEqual(messages.map(({ words }) => ["say", words]));
  });
  await holds(property);
});

it("answers each request once and reads on, however the frames are damaged", async () => {
  const frame = fc.oneof(
    damaged({ jsonrpc: "2.0", id: 7, method: "echo", params: { a: [1] } }),
    damaged({ method: "say", params: {} }),
    damaged({ id: 0, result: {} }),
    damaged({ id: 0, error: { code: 1, message: "no", data: {} } }),
  );
  const property = fc.asyncProperty(fc.array(frame), async (frames) => {
    const lines = frames.map(({ json }) => json());
    const { heard, answers } = await hear([Buffer.from(`${lines.join("\n")}\n{"method":"last"}`)]);
    const ids = lines
      .map((line) => JSON.parse(line))
      .filter((message) => typeof message?.method === "string" && /string|number/.test(typeof message.id))
      .map(({ id }) => JSON.stringify(id));
    expect(answers.map(({ id }) => JSON.stringify(id)).sort()).toEqual(ids.sort());
    expect(answers.filter(({ error }) => error)).toEqual([]);
    expect(heard.at(-1)?.[0]).toBe("last");
  });
  await holds(property, 200);
});

it("reads on after a notification whose handler throws, and keeps its text out of the noise", async () => {
  const { noise, reply } = await hear([Buffer.from('{"method":"say","params":"half a sec"}\n{"id":0,"result":1}\n')], {
    notification: () => JSON.parse(""),
  });
  expect({ noise, reply }).toEqual({ noise: ["Belay could not read a say message."], reply: 1 });
});
