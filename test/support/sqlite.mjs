import { join } from "node:path";
import { DatabaseSync } from "#sqlite";

/** A home's store as a plain database, for what Belay itself never does to it. */
export function openDatabase(home) {
  return new DatabaseSync(join(home, "store.db"), { timeout: 5000 });
}
