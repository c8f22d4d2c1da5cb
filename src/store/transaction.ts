import type { DatabaseSyncInstance } from "#sqlite";

/** Runs `body` as one transaction. Inside another it is a savepoint, so a failure undoes only its own writes. */
export function transact<T>(db: DatabaseSyncInstance, mode: "DEFERRED" | "IMMEDIATE", body: () => T): T {
  const nested = db.isTransaction;
  db.exec(nested ? "SAVEPOINT nested" : `BEGIN ${mode}`);
  try {
    const result = body();
    if (result instanceof Promise) throw new TypeError("A transaction cannot wait for a promise");
    db.exec(nested ? "RELEASE nested" : "COMMIT");
    return result;
  } catch (error) {
    // After some errors, such as a full disk, SQLite has rolled back already.
    if (db.isTransaction) db.exec(nested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK");
    throw error;
  }
}
