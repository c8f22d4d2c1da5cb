import { Duplex, PassThrough, Readable, Writable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import { cutBytes, holds } from "../../../test/support/fuzz.ts";
import { damaged } from "../../../test/support/mutate.ts";
import { opencode } from "./profile.ts";
import { Server } from "./server.ts";

/** A server in memory that answers every request with these chunks. */
function serve(body: Iterable<Buffer>) {
  function* response() {
    yield Buffer.from("HTTP/1.1 200 OK\r\n\r\n");
    for (const chunk of body) if (chunk.length > 0) yield chunk;
  }
  const dial = async () =>
    Duplex.from({ readable: Readable.from(response()), writable: new Writable({ write: (_, __, done) => done() }) });
  const stdout = new PassThrough();
  stdout.write("opencode server listening on http://127.0.0.1:1\n");
  return new Server({ stdout, dial }, "password", { profile: opencode, host: { emit() {}, ready: async () => {} } });
}

it("loses no event among other lines and damaged events, wherever the bytes are cut", async () => {
  const other = fc.oneof(
    fc.constantFrom("", ": comment", "event: message", "id: 1", "data:", "data: {", "data"),
    damaged({ type: "other", properties: { a: 1 } }).map(({ json }) => `data: ${json()}`),
  );
  const event = fc.record({ other, words: fc.string({ unit: "binary" }), ending: fc.constantFrom("\n", "\r\n") });
  const property = fc.asyncProperty(fc.array(event), fc.array(fc.nat()), async (events, cuts) => {
    const frames = events.map(({ other, words, ending }) =>
      [other, "", `data: ${JSON.stringify({ type: "say", properties: { words } })}`, "", ""].join(ending),
    );
    const heard = [];
    const server = serve(cutBytes(`${frames.join("")}data:{"type":"last"}\n\n`, cuts));
    for await (const { type, properties } of server.events()) {
      if (type === "last") break;
      // Later steps recurse through an event, as this does.
      JSON.stringify(properties);
      if (type === "say") heard.push(properties.words);
    }
    expect(heard).toEqual(events.map(({ words }) => words));
  });
  await holds(property);
});

it("refuses a reply over the limit of a frame, however short its lines", async () => {
  const lines = Array(33).fill(Buffer.from(`${" ".repeat(1 << 20)}\n`));
  await expect(serve(lines).send("GET", "/config")).rejects.toMatchObject({ code: "frame-too-large" });
});
