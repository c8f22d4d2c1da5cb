import { lookAt } from "../../evidence/tree.ts";
import { compareTrees } from "../../git/diff.ts";
import { findCommit } from "../../git/repository.ts";
import type { Outlook } from "../../model/board.ts";
import { MASK } from "../../secrets/redactor.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { deliveriesOf, redactorOf, worktreeOf } from "../../tasks/history.ts";
import { unmergedWork } from "../base.ts";
import { defaultMessage, defaultTitle } from "./message.ts";

/** What a delivery into a branch would bring now, and the words that it would have. After a merge, that is what changed since. */
export async function outlookOf(
  store: Store,
  task: TaskRecord,
  into: string | null,
  squash: boolean,
): Promise<Outlook> {
  const tip = into && (await findCommit(task.repository, `refs/heads/${into}`));
  const look = await lookAt(worktreeOf(store, task), task.id, async (place, { tree }, history) => {
    const unmerged = await unmergedWork(deliveriesOf(store, task.id), { place, tree, history }, tip || history.base);
    const { changes, lines } = await compareTrees(place, unmerged.work.baseCommit, tree);
    const commits = squash ? [] : unmerged.commits.map(({ message }) => message.split("\n", 1)[0] ?? "");
    const [head, ...merging] = history.heads;
    const buildsOnHead = commits.length > 0 && head && merging.length === 0;
    return { changes, lines, commits, rest: buildsOnHead ? (await compareTrees(place, head, tree)).changes : changes };
  });
  const { rest, ...shown } = redactorOf(store, task.id).data(look);
  const named = (rest.length > 0 ? rest : shown.changes).filter(({ path }) => !path.includes(MASK));
  const message = await defaultMessage(store, task, named);
  return {
    ...shown,
    message,
    makesCommit: rest.length > 0,
    isClaimed: task.claims !== null && message.startsWith(task.claims.message),
    title: defaultTitle(task) ?? shown.commits[0] ?? message.split("\n", 1)[0] ?? "",
  };
}
