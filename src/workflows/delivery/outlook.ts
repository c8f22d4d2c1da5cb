import { lookAt } from "../../evidence/tree.ts";
import { compareTrees } from "../../git/diff.ts";
import { findCommit, treeOf } from "../../git/repository.ts";
import type { Outlook } from "../../model/board.ts";
import { MASK } from "../../secrets/redactor.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { deliveriesOf, redactorOf, worktreeOf } from "../../tasks/history.ts";
import { unmergedWork } from "../base.ts";
import { defaultMessage, defaultTitle } from "./message.ts";

/** What a delivery into a branch would bring now, and the words that it would have. After a merge, that is what changed since. */
export async function outlookOf(store: Store, task: TaskRecord, into: string | null): Promise<Outlook> {
  const tip = into && (await findCommit(task.repository, `refs/heads/${into}`));
  const { changes, ...rest } = await lookAt(worktreeOf(store, task), task.id, async (place, { tree }, history) => {
    const unmerged = await unmergedWork(deliveriesOf(store, task.id), { place, tree, history }, tip || history.base);
    const { changes, lines } = await compareTrees(place, unmerged.work.baseCommit, tree);
    const commits = unmerged.commits.map(({ message }) => message.split("\n", 1)[0] ?? "");
    const [head, ...others] = history.heads;
    const isCommitted = commits.length > 0 && head && others.length === 0 && (await treeOf(place, head)) === tree;
    return { changes, lines, commits, hasUncommitted: !isCommitted };
  });
  const redactor = redactorOf(store, task.id);
  const shown = redactor.data(changes);
  const message = await defaultMessage(
    store,
    task,
    shown.filter(({ path }) => !path.includes(MASK)),
  );
  return {
    ...redactor.data(rest),
    changes: shown,
    message,
    isClaimed: task.claims !== null && message.startsWith(task.claims.message),
    title: defaultTitle(task) ?? message.split("\n", 1)[0] ?? "",
  };
}
