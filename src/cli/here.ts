import { join, relative } from "node:path";
import { looksLikeTaskId } from "../model/id.ts";
import { CONVERSATIONS } from "../operations/lookup.ts";
import { contains, realPath } from "../process/paths.ts";
import { defaultHome } from "../store/home.ts";
import { worktreesFolder } from "../store/paths.ts";
import { Store } from "../store/store.ts";
import { hasTask, tasksOfKind } from "../store/tasks.ts";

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
  const word = first?.toLowerCase() ?? "";
  const known = CONVERSATIONS.flatMap((kind) => tasksOfKind(store, kind));
  // A mistyped id must not become a prompt for this task.
  const isNamed =
    looksLikeTaskId(word) || (word.length >= SHORTEST_ID && known.some((task) => task.id.startsWith(word)));
  const isKnown = hasTask(store, id);
  store.close();
  return isKnown && !isNamed ? id : undefined;
}
