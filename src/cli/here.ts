import { join, relative } from "node:path";
import { contains, realPath } from "../process/paths.ts";
import { defaultHome } from "../store/home.ts";
import { worktreesFolder } from "../store/paths.ts";
import { Store } from "../store/store.ts";
import { hasTask, listTasks } from "../store/tasks.ts";

/** A shorter word is more likely a prompt or a command than the start of an id. */
const SHORTEST_ID = 3;

/** The task whose worktree the current folder is in, unless `first` names a task. */
export async function taskHere(first: string | undefined): Promise<string | undefined> {
  const home = defaultHome();
  const cwd = process.cwd();
  const folders = [worktreesFolder(home), join(home, "worktrees")].map((folder) => realPath(folder) ?? folder);
  const folder = folders.find((each) => contains(each, cwd));
  const [id] = folder ? relative(folder, cwd).split("/") : [];
  if (!id) return undefined;
  const store = await Store.open(home);
  const isNamed =
    first && first.length >= SHORTEST_ID && listTasks(store).some((task) => task.id.startsWith(first.toLowerCase()));
  const isKnown = hasTask(store, id);
  store.close();
  return isKnown && !isNamed ? id : undefined;
}
