import * as z from "zod";
import type { Preview, RecipeDraft, RecipeReport } from "../model/preview.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask } from "../store/tasks.ts";
import { stopServing } from "../workflows/preview/address.ts";
import { draftRecipe } from "../workflows/preview/draft.ts";
import { readRecipeText, reportRecipe, saveRecipe } from "../workflows/preview/recipe.ts";
import { startPreview } from "../workflows/preview/start.ts";
import { viewPreview } from "../workflows/preview/view.ts";
import { agent, id, name, option } from "./fields.ts";
import { guarded } from "./input.ts";
import { lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const recipe = operation({
  summary: "Show the preview recipe of the task's repository, and whether it is approved",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/recipe",
  run: async ({ task }, store): Promise<RecipeReport> => reportRecipe(store, await lookUp(store, task)),
});

export const writeRecipe = operation({
  summary: "Write the repository's preview recipe",
  input: {
    task: id,
    yaml: z.string(),
    replaces: z.string().optional().describe("The text of the recipe that is there."),
  },
  right: "administer",
  route: "PUT /tasks/{task}/recipe",
  run: async ({ task, yaml, replaces }, store): Promise<RecipeReport> =>
    saveRecipe(store, await lookUp(store, task), yaml, replaces),
});

export const recipeText = operation({
  summary: "Give the preview recipe as it is written",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/recipe-text",
  internal: true,
  run: ({ task }, store): { yaml: string } => ({ yaml: readRecipeText(store, getTask(store, task)) }),
});

export const recipeDraft = operation({
  summary: "Have an agent draft a preview recipe",
  input: {
    task: id,
    ...agent("the agent that drafts (default: the task's)"),
    again: z.boolean().optional().describe("Also if there is a recipe."),
  },
  right: "work",
  route: "POST /tasks/{task}/recipe-draft",
  once: true,
  abortable: true,
  run: async (input, store): Promise<RecipeDraft> => draftRecipe(store, await lookUp(store, input.task), input),
});

export const preview = operation({
  summary: "Run the task's application at its own address",
  input: { task: id, approve: guarded(option(name, "digest", "approve the recipe that has this digest"), "widen") },
  right: "work",
  route: "POST /tasks/{task}/preview",
  run: ({ task, approve, actor }, store): Promise<Preview> =>
    changePreview(store, task, (found) => startPreview(store, found, approve, actor)),
});

export const showPreview = operation({
  summary: "Show the preview's state, address and output",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/preview",
  run: async ({ task }, store): Promise<Preview> => viewPreview(store, await lookUp(store, task)),
});

export const stopPreview = operation({
  summary: "Stop the preview",
  input: { task: id },
  right: "work",
  passive: true,
  route: "DELETE /tasks/{task}/preview",
  run: ({ task, actor }, store): Promise<Preview> =>
    changePreview(store, task, (found) => stopServing(store, found.id, actor)),
});

export const cancelPreview = operation({
  summary: "Stop a start in progress, and leave what serves",
  input: { task: id },
  right: "work",
  passive: true,
  route: "DELETE /tasks/{task}/preview/start",
  internal: true,
  run: ({ task, actor }, store): Promise<Preview> =>
    changePreview(store, task, (found) => stopServing(store, found.id, actor, true)),
});

async function changePreview(
  store: Store,
  reference: string,
  change: (task: TaskRecord) => Promise<void>,
): Promise<Preview> {
  await change(await lookUp(store, reference));
  return viewPreview(store, await lookUp(store, reference));
}
