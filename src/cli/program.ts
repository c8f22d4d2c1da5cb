import { Command as Parser } from "commander";
import { VERSION } from "../model/version.ts";
import { GROUPS } from "../operations/operation.ts";
import { loadOperation, OPERATION_NAMES } from "../operations/table.ts";
import type { Catalog, Command } from "./command.ts";
import { addCommand } from "./flags.ts";
import type { ExitCode } from "./output.ts";

/** The commands that no operation defines by itself, each with the module that exports it under that name. */
const COMMANDS: Record<string, () => Promise<Record<string, unknown>>> = {
  run: () => import("./commands/run.ts"),
  race: () => import("./commands/race.ts"),
  batch: () => import("./commands/batch.ts"),
  split: () => import("./commands/batch.ts"),
  refine: () => import("./commands/refine.ts"),
  send: () => import("./commands/send.ts"),
  rewind: () => import("./commands/restore.ts"),
  update: () => import("./commands/restore.ts"),
  acp: () => import("./commands/acp.ts"),
  board: () => import("./commands/board.ts"),
  list: () => import("./commands/list.ts"),
  show: () => import("./commands/tasks.ts"),
  wait: () => import("./commands/tasks.ts"),
  logs: () => import("./commands/tasks.ts"),
  diff: () => import("./commands/tasks.ts"),
  batches: () => import("./commands/batch.ts"),
  rm: () => import("./commands/rm.ts"),
  shell: () => import("./commands/shell.ts"),
  open: () => import("./commands/open.ts"),
  controls: () => import("./commands/controls.ts"),
  conflicts: () => import("./commands/evidence.ts"),
  rank: () => import("./commands/race.ts"),
  receipt: () => import("./commands/evidence.ts"),
  verify: () => import("./commands/evidence.ts"),
  merge: () => import("./commands/merge.ts"),
  pr: () => import("./commands/pr.ts"),
  discuss: () => import("./commands/discuss.ts"),
  discussions: () => import("./commands/discuss.ts"),
  preview: () => import("./commands/preview.ts"),
  design: () => import("./commands/design.ts"),
  designs: () => import("./commands/design.ts"),
  inbox: () => import("./commands/requests.ts"),
  approve: () => import("./commands/requests.ts"),
  reject: () => import("./commands/requests.ts"),
  answer: () => import("./commands/requests.ts"),
  worker: () => import("./commands/worker.ts"),
  workers: () => import("./commands/worker.ts"),
  demo: () => import("./commands/demo.ts"),
  init: () => import("./commands/init.ts"),
  runtimes: () => import("./commands/runtimes.ts"),
  pair: () => import("./commands/devices.ts"),
  devices: () => import("./commands/devices.ts"),
  doctor: () => import("./commands/doctor.ts"),
  mcp: () => import("./commands/mcp.ts"),
  completion: async () => ({ completion: (await import("./commands/completion.ts")).completionOf(catalog()) }),
};

export function catalog(): Catalog {
  return { names: [...new Set([...Object.keys(COMMANDS), ...OPERATION_NAMES])], load: loadCommands };
}

/** If `wanted` is a command, only that one is loaded, so that start-up stays short. */
export async function createProgram(wanted: string, finish: (code: ExitCode) => void): Promise<Parser> {
  const program = new Parser("belay")
    .description(
      "Give a task to a coding agent in its own Git worktree, decide what it may do, and get what Belay verified.",
    )
    .version(VERSION)
    .addHelpText("after", "\nNew here? `belay demo` needs no account.")
    .exitOverride()
    .configureOutput({ outputError() {} })
    .helpCommand(false);
  const one = await loadCommands([wanted]);
  const needsAll = one.length === 0 && wanted !== "--version";
  const commands = needsAll ? await loadCommands(catalog().names) : one;
  for (const [name, command] of commands) addCommand(program, name, command, finish);
  return program;
}

async function loadCommands(names: string[]): Promise<[string, Command][]> {
  const loaded = await Promise.all(names.map(async (name) => [name, await loadCommand(name)] as const));
  return loaded
    .flatMap(([name, command]): [string, Command][] => (command ? [[name, command]] : []))
    .sort(([, a], [, b]) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group));
}

async function loadCommand(name: string): Promise<Command | undefined> {
  if (Object.hasOwn(COMMANDS, name)) return (await COMMANDS[name]?.())?.[name] as Command;
  const known = OPERATION_NAMES.find((each) => each === name);
  return known && (await import("./derive.ts")).commandOf(known, await loadOperation(known));
}
