import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { png } from "../support/image.ts";
import { gate, until, writeFiles } from "../support/scratch.ts";
import { MATRIX } from "./support/matrix.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

describe.for(MATRIX)("$name", (runtime) => {
  const { agent } = runtime;

  it("takes a chosen model and attachments, then steers and forks or refuses to", async () => {
    const { opened, open } = gate();
    const world = await withAgent(agent, [{ sayLater: "First.", when: opened }]);
    const [report] = await world.json("runtimes", agent.id);
    expect(report).toMatchObject({ status: "ready", manifest: { agent: { version: expect.stringMatching(/^\d/) } } });
    const current = report.controls.find(({ category }) => category === "model").value;
    const model = report.models.findLast(({ id, images }) => images && id !== current).id;

    writeFiles(world.root, { "notes.txt": "the code word is gooseberry", "picture.png": png() });
    const attach = ["notes.txt", "picture.png"].flatMap((name) => ["--attach", join(world.root, name)]);
    const { id } = await world.json(
      "run",
      "remember persimmon",
      "--model",
      model,
      "--approvals",
      "edits",
      "--detach",
      ...attach,
    );
    const request = await world.model.request(0);
    expect(request).toContain("gooseberry");
    expect(request).toMatch(/image\/(png|jpeg)/);
    // An id may also name the provider, as in `provider/model` or `model(provider)`.
    expect(world.model.models[0]).toContain(model.replace(/^.*\/|\(.*\)$/g, ""));

    const steered = await world.belay("send", id, "also think of a walrus", "--steer", "--detach", "--json");
    if (runtime.steer) {
      world.model.add({ say: "Steered." });
      await until(async () => payloads(await world.events(id), "steer.accepted").length > 0);
    } else expect([steered.code, steered.json.error.code]).toEqual([2, "operation-unsupported"]);
    open();
    expect(await world.json("wait", id)).toMatchObject({ run: { state: "completed" }, unsent: [] });
    expect(world.model.requests.at(-1).includes("walrus")).toBe(runtime.steer);
    expect(payloads(await world.events(id), "run.started")).toHaveLength(1);

    const before = world.model.requests.length;
    world.model.add({ write: { path: "fork.txt", content: "here\n" } }, { say: "Second." });
    const fork = await world.json("fork", id, "another way");
    if (!runtime.fork)
      return expect({ code: fork.error.code, requests: world.model.requests.length }).toEqual({
        code: "operation-unsupported",
        requests: before,
      });
    expect(fork.changes).toEqual([{ path: "fork.txt", status: "added" }]);
    expect((await world.show(id)).changes).toEqual([]);
    expect(world.model.requests.at(-1)).toEqual(expect.stringContaining("persimmon"));
    expect(world.model.models.at(-1)).toEqual(world.model.models[0]);
  });

  it("fails on an unknown model before any prompt, and on a model's error with its words", async () => {
    const world = await withAgent(agent, [{ error: 400 }]);
    const { id, run } = await world.json("run", "work", "--model", "no-such-model");
    expect({ code: run.error.code, requests: world.model.requests }).toEqual({
      code: "choice-unavailable",
      requests: [],
    });
    await world.belay("controls", id, "model", "--reset");
    const { code, json } = await world.belay("retry", id, "--json");
    expect(code).toEqual(1);
    expect(json.run.error.code).toEqual("agent-error");
    expect(json.run.error.message).toEqual(expect.stringContaining("Scripted failure"));
  });
});
