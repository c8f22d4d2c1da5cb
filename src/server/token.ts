import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../model/error.ts";
import { newSecret } from "../secrets/tokens.ts";
import { exclusively } from "../store/lock.ts";

const SHAPE = /^belay_[0-9a-f]{64}$/;

/** It is kept in the home, which no sandbox can see, so that an open page goes on after a restart. */
export function tokenOf(home: string): Promise<string> {
  const file = join(home, "board-token");
  return exclusively(join(home, "lock"), () => {
    if (!existsSync(file)) writeFileSync(file, newSecret(), { mode: 0o600 });
    const token = readFileSync(file, "utf8").trim();
    if (SHAPE.test(token)) return token;
    throw new BelayError("invalid-token", `${file} does not hold a token.`, "delete it, and Belay makes a new one.");
  });
}
