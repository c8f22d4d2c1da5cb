import { join } from "node:path";
import { stringify } from "yaml";
import { until, writeFiles } from "./scratch.ts";
import { createShellWorld, read } from "./shell-world.ts";

/** A repository whose one check fails while a file `bad` exists, or both `x` and `y`. Each run of it is counted. */
export function createBatchWorld(setting: Parameters<typeof createShellWorld>[0] = {}) {
  const check = 'echo >> "$HOME/checked"; ! test -e bad && ! { test -e x && test -e y; }';
  const files = { "README.md": "hello\n", ".belay/config.yaml": stringify({ checks: { test: check } }) };
  const world = createShellWorld({ files, ...setting });
  const write = (batch: object | string) => {
    writeFiles(world.root, { "night.yaml": typeof batch === "string" ? batch : stringify(batch) });
    return join(world.root, "night.yaml");
  };
  return {
    ...world,
    write,
    batch: (batch: object | string, ...flags: string[]) => world.belay("batch", write(batch), "--json", ...flags),
    checked: () => read(world.user, "checked").length,
    onTrunk: () =>
      world
        .git("ls-tree", "--name-only", "trunk")
        .split("\n")
        .filter((name) => !/^(\.belay|README)/.test(name)),
    /** Where the target has been, oldest first. */
    moves: () => world.git("reflog", "--format=%H", "trunk").split("\n").reverse(),
    /** The batch, once it is as wanted. */
    when: (id: string, wanted: (batch) => unknown) =>
      until(async () => {
        const batch = await world.json("batches", id);
        return wanted(batch) ? batch : undefined;
      }, 100),
  };
}

export const statesOf = ({ tasks }) => Object.fromEntries(tasks.map(({ id, state }) => [id, state]));
export const memberOf = ({ tasks }, id: string) => tasks.find((task) => task.id === id);
