// Runs command lines in the test's own process, which saves the start of a Node for each. Supervisors and agents are
// still real processes.
import { AsyncLocalStorage } from "node:async_hooks";
import { execute } from "../../src/cli/execute.ts";
import { Store } from "../../src/store/store.ts";

export interface Place {
  cwd: string;
  env: Record<string, string | undefined>;
}

const commands = new AsyncLocalStorage<{ stdout: Buffer[]; stderr: Buffer[]; stores: Store[] }>();

for (const name of ["stdout", "stderr"] as const) {
  const write = process[name].write.bind(process[name]);
  process[name].write = (chunk, ...rest) =>
    Boolean(commands.getStore()?.[name].push(Buffer.from(chunk))) || write(chunk, ...rest);
}

const { open } = Store;
Store.open = async (path) => {
  const store = await open(path);
  commands.getStore()?.stores.push(store);
  return store;
};

const own: Place = { cwd: process.cwd(), env: { ...process.env } };
let visited: Place | undefined;
let running = 0;

function moveTo({ cwd, env }: Place) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** A process has one folder and one environment, so commands can overlap only in the same place. */
export function canRunHere([command]: string[], place: Place) {
  const servesUntilExit = ["board", "worker", "demo"].includes(command);
  return !servesUntilExit && (running === 0 || visited === place);
}

export async function runHere(args: string[], place: Place) {
  if (running === 0) moveTo(place);
  visited = place;
  running++;
  const command = { stdout: [], stderr: [], stores: [] };
  try {
    const code = await commands.run(command, () => execute(args));
    return { code, stdout: String(Buffer.concat(command.stdout)), stderr: String(Buffer.concat(command.stderr)) };
  } finally {
    for (const store of command.stores) store.close();
    running--;
    if (running === 0) moveTo(own);
    process.removeAllListeners("SIGINT");
  }
}
