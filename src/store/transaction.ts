import type { DatabaseSyncInstance } from "#sqlite";
import { errorCode } from "../model/error.ts";

export const BUSY_TIMEOUT_MS = 60_000;
const RETRY_MS = 2;

/** Runs `body` as one transaction. Inside another it is a savepoint, so a failure undoes only its own writes. */
export function transact<T>(db: DatabaseSyncInstance, mode: "DEFERRED" | "IMMEDIATE", body: () => T): T {
  const nested = db.isTransaction;
  // A savepoint needs some name, and the nearest one of that name is the one that ends.
  if (nested || mode === "DEFERRED") db.exec(`${nested ? "SAVEPOINT" : "BEGIN"} ${mode}`);
  else takeWriteLock(db);
  try {
    const result = body();
    if (result instanceof Promise) throw new TypeError("A transaction cannot wait for a promise");
    db.exec(nested ? `RELEASE ${mode}` : "COMMIT");
    return result;
  } catch (error) {
    // After some errors, such as a full disk, SQLite has rolled back already.
    if (db.isTransaction) db.exec(nested ? `ROLLBACK TO ${mode}; RELEASE ${mode}` : "ROLLBACK");
    throw error;
  }
}

/** SQLite's own wait doubles its pauses up to 100 ms, so whoever has waited longest would be the last to get the lock. */
function takeWriteLock(db: DatabaseSyncInstance): void {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      db.exec(`PRAGMA busy_timeout = ${RETRY_MS}; BEGIN IMMEDIATE`);
      return;
    } catch (error) {
      if (!errorCode(error)?.startsWith("SQLITE_BUSY") || performance.now() > deadline) throw error;
    } finally {
      db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }
}
