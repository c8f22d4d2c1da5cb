import type { RunOptions } from "../model/options.ts";
import type { TaskKind } from "../model/task.ts";
import { getDiscussion, listDiscussions } from "../store/discussions.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, tasksOfKind } from "../store/tasks.ts";
import type { Designs, Discussions, Previews } from "./operations.ts";

/** Each first settles the runs whose supervisor has died. */
export interface Access {
  store: Store;
  current(): Promise<Store>;
  find(reference: string, ...kinds: TaskKind[]): Promise<TaskRecord>;
}

const discourse = () => import("../workflows/discourse/view.ts");
const recipes = () => import("../workflows/preview/recipe.ts");

export function discussionsOn({ store, current }: Access): Discussions {
  const idOf = async (reference: string): Promise<string> => getDiscussion(await current(), reference).id;
  const get: Discussions["get"] = async (reference) =>
    (await discourse()).viewDiscussion(store, getDiscussion(await current(), reference));
  return {
    get,
    ask: async (options) =>
      get(await (await import("../workflows/discourse/start.ts")).discuss(await current(), options)),
    async list() {
      const { listedDiscussion } = await discourse();
      return listDiscussions(await current()).map((discussion) => listedDiscussion(store, discussion));
    },
    async stop(reference) {
      await (await import("../workflows/discourse/end.ts")).stopDiscussion(store, await idOf(reference));
      return get(reference);
    },
    remove: async (reference) =>
      (await import("../workflows/discourse/end.ts")).removeDiscussion(store, await idOf(reference)),
  };
}

/** A task that comes from a discussion gets it as an attachment. */
export async function withDiscussion<Options extends Pick<RunOptions, "from" | "attachments">>(
  store: Store,
  options: Options,
): Promise<Options> {
  if (options.from === undefined) return options;
  const { handOver } = await import("../workflows/discourse/hand-over.ts");
  return { ...options, attachments: handOver(store, getDiscussion(store, options.from).id, options.attachments) };
}

export function previewsOn({ store, find }: Access): Previews {
  const get: Previews["get"] = async (task) =>
    (await import("../workflows/preview/view.ts")).viewPreview(store, await find(task));
  return {
    get,
    async start(task, options) {
      await (await import("../workflows/preview/start.ts")).startPreview(store, await find(task), options?.approve);
      return get(task);
    },
    async stop(task, options) {
      await (await import("../workflows/preview/address.ts")).stopServing(
        store,
        (await find(task)).id,
        options?.starting,
      );
      return get(task);
    },
    recipe: async (task) => (await recipes()).reportRecipe(store, await find(task)),
    draft: async (task, options = {}) =>
      (await import("../workflows/preview/draft.ts")).draftRecipe(store, await find(task), options),
    save: async (task, yaml) => (await recipes()).saveRecipe(store, await find(task), yaml),
  };
}

export function designsOn({ store, current, find }: Access): Designs {
  const viewing = () => import("../workflows/design/view.ts");
  const starting = () => import("../workflows/design/start.ts");
  const view = async (id: string): ReturnType<Designs["get"]> =>
    (await viewing()).viewDesign(store, getTask(store, id));
  const change = async (
    reference: string,
    step: (design: TaskRecord) => Promise<unknown>,
  ): ReturnType<Designs["get"]> => {
    const design = await find(reference, "design");
    await step(design);
    return view(design.id);
  };
  return {
    start: async (options) => view(await (await starting()).startDesign(await current(), options)),
    get: async (reference) => view((await find(reference, "design")).id),
    list: async () => Promise.all(tasksOfKind(await current(), "design").map(({ id }) => view(id))),
    open: (reference) => change(reference, async (design) => (await starting()).openCanvas(store, design)),
    restore: (reference, revision) =>
      change(reference, async (design) => {
        const { runId } = (await import("../workflows/design/revisions.ts")).getRevision(store, design.id, revision);
        await (await import("../workflows/restore.ts")).rewindTask(store, design, runId);
      }),
    export: async (reference, folder, options) =>
      (await import("../workflows/design/export.ts")).exportToFolder(
        store,
        await find(reference, "design"),
        folder,
        options?.revision,
      ),
  };
}
