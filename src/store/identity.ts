import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../model/digest.ts";
import { newId } from "../model/id.ts";
import { exclusively } from "./lock.ts";

/** Tells this home from all others that share a Temporal namespace or a board. It is no secret. */
export function identityOf(home: string): Promise<string> {
  const file = join(home, "identity");
  return exclusively(join(home, "lock"), () => {
    if (!existsSync(file)) writeFileSync(file, newId(26), { flush: true });
    return digest({ identity: readFileSync(file, "utf8").trim() }).slice(-12);
  });
}
