// The API's requests that came with an Idempotency-Key.
import type { Store } from "./store.ts";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

export interface Answer {
  status: number;
  body: unknown;
}

/** Records the call, unless there is an earlier one of this id. Then it returns that. */
export function beginCall(store: Store, id: string, mark: string): { mark: string; reply: Answer | null } | undefined {
  return store.commit(() => {
    store.run("DELETE FROM calls WHERE at < ?", new Date(Date.now() - KEPT_MS).toISOString());
    const call = store.get<{ mark: string; reply: Answer | null }>("SELECT mark, reply FROM calls WHERE id = ?", id);
    if (!call) store.insert("calls", { id, mark, at: new Date().toISOString() });
    return call;
  });
}

export function finishCall(store: Store, id: string, reply: Answer): void {
  store.commit(() => store.update("calls", id, { reply }));
}

export function dropCall(store: Store, id: string): void {
  store.run("DELETE FROM calls WHERE id = ?", id);
}

/** The API's kept answers may quote what is removed. Their keys stay, so that a retry still does nothing. */
export function forgetAnswers(store: Store, id: string): void {
  store.run("UPDATE calls SET reply = NULL WHERE instr(reply, ?)", JSON.stringify(id));
}
