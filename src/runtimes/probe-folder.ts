import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { newId } from "../model/id.ts";
import { removeFolder } from "../process/remove.ts";
import { identify, isAlive } from "../process/table.ts";
import { ProcessTree } from "../process/tree.ts";

/** Where a probe runs. It starts empty, so the agent finds no settings or hooks. Its name says who owns it. */
export interface ProbeFolder {
  cwd: string;
  scratch: string;
  sandboxScratch: string;
  processes: ProcessTree;
  remove(): Promise<void>;
}

function folderNamed(home: string, name: string): ProbeFolder {
  const root = join(home, "probes", name);
  const remove = async (): Promise<void> => removeFolder(root);
  return {
    cwd: join(root, "empty"),
    scratch: join(root, "scratch"),
    sandboxScratch: join(root, "sandbox"),
    processes: new ProcessTree(name),
    remove,
  };
}

export async function openProbeFolder(home: string): Promise<ProbeFolder> {
  const { pid, started } = identify(process.pid);
  const folder = folderNamed(home, `${pid}-${started}-${newId(8)}`);
  await mkdir(folder.cwd, { recursive: true, mode: 0o700 });
  return folder;
}

/** Ends the probes of Belay processes that were killed. `restore` clears up after a probe's sandbox. */
export async function reapProbes(home: string, restore: (sandboxScratch: string) => void): Promise<void> {
  // The folder exists only once something has been probed.
  for (const name of await readdir(join(home, "probes")).catch(() => [])) {
    const [pid, started = ""] = name.split("-");
    if (isAlive({ pid: Number(pid), started })) continue;
    const folder = folderNamed(home, name);
    await folder.processes.end();
    restore(folder.sandboxScratch);
    await folder.remove();
  }
}
