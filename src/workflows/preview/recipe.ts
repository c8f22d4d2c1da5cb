import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseRecipe, readRecipe, recipeFile } from "../../config/recipe.ts";
import { readSource } from "../../config/settings-file.ts";
import { BelayError, errorCode } from "../../model/error.ts";
import type { Recipe, RecipeReport } from "../../model/preview.ts";
import { isRecipeApproved } from "../../store/recipes.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { redactorOf } from "../../tasks/history.ts";

/** It is read from the main checkout, where no agent can write. */
export function reportRecipe(store: Store, task: TaskRecord): RecipeReport {
  const file = recipeFile(task.repository.path);
  const recipe = existsSync(file) ? withoutSecrets(store, task, readRecipe(file)) : null;
  return { file, recipe, approved: recipe !== null && isRecipeApproved(store, task.repository, recipe.digest) };
}

export function checkRecipe(store: Store, task: TaskRecord, yaml: string): void {
  withoutSecrets(store, task, parseRecipe("preview.yaml", yaml));
}

/** As it is written, for a person to edit. Empty if there is none. */
export function readRecipeText(store: Store, task: TaskRecord): string {
  return redactorOf(store, task.id).text(readSource(recipeFile(task.repository.path)));
}

/** It approves nothing, and replaces only the text that the person has seen, which is `replaces`. */
export function saveRecipe(store: Store, task: TaskRecord, yaml: string, replaces?: string): RecipeReport {
  checkRecipe(store, task, yaml);
  const file = recipeFile(task.repository.path);
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, `${yaml.trimEnd()}\n`, { flag: replaces === readSource(file) ? "w" : "wx" });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    if (replaces === undefined) throw recipeExists(file);
    throw new BelayError(
      "recipe-exists",
      `${file} has changed since you opened it, or holds a secret.`,
      "edit that file itself, or open it here again.",
    );
  }
  return reportRecipe(store, task);
}

export function recipeExists(file: string): BelayError {
  return new BelayError("recipe-exists", `${file} exists already.`, "edit it, or delete it to have a new one drafted.");
}

/** A recipe is stored and shown, and must run exactly as it was approved. */
function withoutSecrets(store: Store, task: TaskRecord, recipe: Recipe): Recipe {
  const redactor = redactorOf(store, task.id);
  const leaking = recipe.steps.find((step) => JSON.stringify(redactor.data(step)) !== JSON.stringify(step));
  if (!leaking) return recipe;
  const hint = "put the value in a variable, and list that variable's name under `repositories` in your settings.";
  throw new BelayError("secret-in-command", `The recipe's ${leaking.type} ${leaking.name} holds a secret.`, hint);
}
