import type { DatabaseSyncInstance } from "#sqlite";

/** Runs `body` as one transaction. Inside another it is a savepoint, so a failure undoes only its own writes. */
export function transact<T>(db: DatabaseSyncInstance, mode: "DEFERRED" | "IMMEDIATE", body: () => T): T {
  const nested = db.isTransaction;
  // A savepoint needs some name, and the nearest one of that name is the one that ends.
  db.exec(`${nested ? "SAVEPOINT" : "BEGIN"} ${mode}`);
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
