// Belay 0.1 left an empty `.config.json` in Claude's folder. Claude Code prefers that file whenever it exists, and an
// empty one breaks it.
import { existsSync, lstatSync, rmSync } from "node:fs";
import type { Health } from "../model/error.ts";
import { claudePlaces } from "./acp/profiles/claude-places.ts";
import { quoteWords } from "./neutral.ts";

export function removeLeftovers(): void {
  for (const { olderStateFile } of [{}, process.env].map(claudePlaces)) {
    try {
      if (existsSync(olderStateFile) && lstatSync(olderStateFile).size === 0) rmSync(olderStateFile);
    } catch {
      // The folder is read-only here, as in a sandbox. Every command tries this, and none should fail for it.
    }
  }
}

/** Once Claude Code has filled the file, only the user can say which of the two they want. */
export function examineLeftovers(): Health | undefined {
  const { stateFile, olderStateFile } = claudePlaces(process.env);
  if (![stateFile, olderStateFile].every(existsSync)) return undefined;
  return {
    status: "warning",
    message:
      `Claude Code reads ${olderStateFile}, and so ignores the account, tool servers and projects in ${stateFile}. ` +
      "An earlier Belay created that file empty, and Claude Code has filled it since.",
    hint:
      `to get those back, quit Claude Code and run \`${quoteWords(["mv", olderStateFile, `${olderStateFile}.saved`])}\`. ` +
      "What you have set up since then stays in the saved file.",
  };
}
