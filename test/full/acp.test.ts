import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { quoteWords } from "../../src/runtimes/neutral.ts";
import { faultsIn } from "../support/acp-schema.ts";
import { CLI } from "../support/cli.ts";
import { choose, openEditor } from "../support/editor.ts";
import { writeFiles } from "../support/scratch.ts";
import { read } from "../support/shell-world.ts";
import { agentBin, claude, nodeBin } from "./support/agents.ts";
import { createConfinedWorld, requireSandbox, serve } from "./support/confined-world.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();
requireSandbox();

it("takes acpx through a confined turn of a real agent, and on to its merge", { timeout: 240_000 }, async () => {
  const world = await withAgent(claude, [{ write: { path: "answer.txt", content: "42\n" } }, { say: "Written." }]);
  const { root, repository } = world;
  const server = quoteWords([process.execPath, CLI, "acp", "--check", "grep 42 answer.txt"]);
  // Each server's frames are kept apart, since their ids repeat.
  writeFiles(root, { "serve.sh": `tee "${root}/sent-$$" | ${server} | tee "${root}/written-$$"` });
  const acpx = async (...args: string[]) => {
    const program = [join(nodeBin, "node"), join(agentBin, "acpx"), "--agent", `sh ${root}/serve.sh`];
    const { code, stdout, stderr } = await world.shell(...program, "--approve-all", "--ttl", "1", ...args);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };

  await acpx("sessions", "new");
  expect(await acpx("prompt", "write the answer")).toMatch(/Written\..*1 file \+1 −0 · 1 check passed · confined/s);
  expect(existsSync(join(repository, "answer.txt"))).toBe(false);
  expect(await acpx("prompt", "/merge")).toContain("· merged");
  expect(read(repository, "answer.txt")).toBe("42\n");
  await acpx("sessions", "close");

  const written = readdirSync(root).filter((name) => name.startsWith("written-"));
  expect(written.flatMap((name) => faultsIn(read(root, name), read(root, name.replace("written", "sent"))))).toEqual(
    [],
  );
  expect(written.map((name) => read(root, name)).join("")).toContain("session/request_permission");
  // The server that made the session was gone before its first prompt.
  expect(written.length).toBeGreaterThan(1);
  expect(await world.json("list")).toHaveLength(1);
});

it("asks the editor about a host, and remembers it for the repository", async () => {
  const { url, host } = await serve();
  const editor = await openEditor(createConfinedWorld(), { answer: choose("allow_always") });
  const session = await editor.open();
  await session.prompt(`curl -sS --noproxy '' ${url}`);
  await session.prompt(`curl -sS --noproxy '' ${url}`);
  expect(editor.asked).toMatchObject([{ toolCall: { title: `Belay: Connect to ${host}` } }]);
  expect(editor.text()).toBe("reachedreached");
});
