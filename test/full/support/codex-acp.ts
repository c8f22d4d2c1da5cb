import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { codex } from "./agents.ts";
import type { Step } from "./model-server.ts";
import { withAgent } from "./real-world.ts";

/** A user who has added Codex's ACP adapter as a generic agent, and made it their default. */
export async function withCodexAcp(signIn: string, steps: Step[]) {
  const world = await withAgent({ ...codex, signIn }, steps);
  const runtime = { adapter: "acp-stdio", command: "codex-acp", env: ["OPENAI_API_KEY"], statePaths: ["~/.codex"] };
  configure(world, { defaultRuntime: "codex-acp", runtimes: { "codex-acp": runtime } });
  return world;
}

/** Replaces these of Belay's settings. */
export function configure({ home }: { home: string }, settings: object): void {
  const file = join(home, "config.yaml");
  writeFileSync(file, stringify({ ...parse(readFileSync(file, "utf8")), ...settings }));
}
