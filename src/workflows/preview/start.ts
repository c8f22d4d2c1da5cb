import { treeOf } from "../../git/repository.ts";
import type { Actor } from "../../model/actor.ts";
import { BelayError } from "../../model/error.ts";
import { step } from "../../model/step.ts";
import { shortDigest } from "../../model/wording.ts";
import { approveRecipe } from "../../store/recipes.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy, type TaskRecord } from "../../store/tasks.ts";
import { freezeTask } from "../../tasks/freeze.ts";
import { worktreeOf } from "../../tasks/history.ts";
import { isStarting, startServing } from "./address.ts";
import { reportRecipe } from "./recipe.ts";

/** Starts the recipe on the task's files as they are now. `approve` is the digest that the person has seen. */
export async function startPreview(
  store: Store,
  task: TaskRecord,
  approve: string | undefined,
  actor: Actor,
): Promise<void> {
  const worktree = worktreeOf(store, task);
  const { file, recipe, approved } = reportRecipe(store, task);
  if (!recipe) {
    const hint = "write one, or have an agent draft it.";
    throw new BelayError("no-recipe", `There is no ${file}, which says how to run the application.`, hint, {
      option: "draft",
    });
  }
  const { digest } = recipe;
  if (approve === undefined ? !approved : approve !== digest && approve !== shortDigest(digest)) {
    const message =
      approve === undefined
        ? `You have not approved ${file} as it is now.`
        : `${file} does not have the digest ${approve}.`;
    throw new BelayError("recipe-unapproved", message, "read it, then approve it.", {
      next: step("preview", task.id, { approve: shortDigest(digest) }),
    });
  }
  if (!approved) approveRecipe(store, task.repository, digest);
  const commit = await freezeTask(worktree.objects, worktree, task.id);
  const tree = await treeOf(worktree, commit);
  await startServing(store, task, { baseCommit: commit, work: { purpose: "preview", recipe, tree }, actor }, () => {
    if (!ownedBy(store, task.id).some((start) => isStarting(store, start))) return true;
    throw new BelayError("preview-busy", "The preview is starting already.", "wait for it, or stop it.", {
      option: "stop",
    });
  });
}
