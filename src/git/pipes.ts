// Git waits for ever if a file that it reads in passing, such as a `.gitignore`, is a FIFO.

import { closeSync, constants, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ignore } from "../diagnostics/log.ts";
import { searchWith } from "../process/copy.ts";

const NAMES = [".git*", ".lfsconfig", "HEAD", "commondir", "config", "packed-refs"];
const FIND = [
  "-type",
  "p",
  "(",
  ...NAMES.flatMap((name) => ["-name", name, "-o"]),
  "-path",
  "*/.git/*",
  ")",
  "-print0",
];
const PATIENCE_MS = 500;

/** Once Git has taken a while, ends each such FIFO in the folder that is being read. Returns what stops that. */
export function releasePipes(folder: string): () => void {
  let over = false;
  const release = async (): Promise<void> => {
    const pipes = (await searchWith("find", [folder, ...FIND])).split("\0").slice(0, -1);
    while (!over && pipes.length > 0) {
      for (const pipe of pipes) endPipe(pipe);
      await sleep(1);
    }
  };
  const timer = setTimeout(() => release().catch(ignore("Git's own time limit still holds")), PATIENCE_MS);
  return () => {
    over = true;
    clearTimeout(timer);
  };
}

function endPipe(pipe: string): void {
  try {
    closeSync(openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
  } catch {
    // Nobody is reading it.
  }
}
