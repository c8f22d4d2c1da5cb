import { chmodSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "./cli.ts";
import { writeFiles } from "./scratch.ts";
import { createWorld } from "./world.ts";

/** A shell that evaluated it would make the file `ran`. */
export const HOSTILE_TITLE = "a: $(touch ran) `touch ran` (touch ran) 'b \"c * %F \\n;!";

/** A task with that title, and a `belay` on PATH that completes for real, and otherwise only prints its arguments. */
export async function createCompletionWorld() {
  const world = createWorld({}, { files: { "night plan.yaml": "" } });
  const bin = join(world.root, "bin");
  writeFiles(bin, {
    belay: `#!/bin/sh
[ "$1" != completion ] || exec '${process.execPath}' '${CLI}' "$@"
printf 'got'; printf ' <%s>' "$@"; echo ' end'`,
  });
  chmodSync(join(bin, "belay"), 0o755);
  const { id } = await world.json("run", "work", "--backlog", "--title", HOSTILE_TITLE);
  const environment = { ...world.environment, PATH: `${bin}:${world.environment.PATH}` };
  return { ...world, environment, id };
}

/** What is typed, and the arguments that it comes to. */
export function completionCases(id: string): [keys: string, got: string][] {
  return [
    ["confl\t", "<conflicts>"],
    ["worker rev\t", "<worker> <revoke>"],
    ['run "two words" --appr\ted\t', "<run> <two words> <--approvals> <edits>"],
    ["run --sandbox=req\t", "<run> <--sandbox=required>"],
    ["run --review fake:big --runtime fa\t", "<run> <--review> <fake:big> <--runtime> <fake>"],
    ["show \t", `<show> <${id}>`],
    [`merge --into=main -m 'a b' ${id.slice(0, 2)}\t`, `<merge> <--into=main> <-m> <a b> <${id}>`],
    ["batch nig\t", "<batch> <night plan.yaml>"],
    ["run --attach=nig\t", "<run> <--attach=night plan.yaml>"],
  ];
}
