import { EventEmitter, once } from "node:events";
import { ignore } from "../diagnostics/log.ts";
import { changesAfter, lastChange } from "../store/changes.ts";
import { POLL_MS, type Store } from "../store/store.ts";

const ANY = Symbol("any task");

/** One look at the store on behalf of all who wait, so that a waiting run costs nothing. */
export class Changes {
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  constructor(store: Store) {
    let cursor = lastChange(store);
    setInterval(() => {
      const changes = changesAfter(store, cursor);
      cursor = changes.at(-1)?.position ?? cursor;
      for (const { taskId } of changes) this.#emitter.emit(`task ${taskId}`);
      if (changes.length > 0) this.#emitter.emit(ANY);
    }, POLL_MS).unref();
  }

  /** Resolves when the task changes, or with null any task, and at the latest after `ms`. */
  async next(taskId: string | null, ms: number): Promise<void> {
    await once(this.#emitter, taskId === null ? ANY : `task ${taskId}`, { signal: AbortSignal.timeout(ms) }).catch(
      ignore("the time is up"),
    );
  }
}
