import type { Actor } from "../../model/actor.ts";
import { removeFolder } from "../../process/remove.ts";
import { deleteDiscussion, stopRounds } from "../../store/discussions.ts";
import { privatePath } from "../../store/paths.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy } from "../../store/tasks.ts";
import { discardTask } from "../../tasks/create.ts";
import { stopTasks } from "../../tasks/stop.ts";

export async function stopSpeakers(store: Store, id: string, actor: Actor): Promise<void> {
  // First, so that no speaker who is just ending can start another.
  store.commit(() => stopRounds(store, id));
  await stopTasks(store, ownedBy(store, id), actor);
}

export async function discardDiscussion(store: Store, id: string, actor: Actor): Promise<void> {
  await stopSpeakers(store, id, actor);
  for (const speaker of ownedBy(store, id)) await discardTask(store, speaker);
  removeFolder(privatePath(store, id));
  store.commit(() => deleteDiscussion(store, id));
}
