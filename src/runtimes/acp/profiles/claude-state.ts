// Claude Code keeps its account and tool servers in `.claude.json`. It prefers that file's older name whenever a file
// of that name exists, and Belay 0.1 left an empty one, which breaks Claude Code.
import { existsSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Health } from "../../../model/error.ts";
import { inHome, type Variables } from "../../footprint.ts";
import { quoteWords } from "../../neutral.ts";

interface ClaudePlaces {
  folder: string;
  stateFile: string;
  olderStateFile: string;
}

export function claudePlaces({ CLAUDE_CONFIG_DIR }: Variables): ClaudePlaces {
  const folder = CLAUDE_CONFIG_DIR || inHome(".claude");
  return {
    folder,
    stateFile: join(CLAUDE_CONFIG_DIR || inHome(), ".claude.json"),
    olderStateFile: join(folder, ".config.json"),
  };
}

export function removeEmptyStateFile(): void {
  for (const { olderStateFile } of [{}, process.env].map(claudePlaces)) {
    try {
      if (existsSync(olderStateFile) && lstatSync(olderStateFile).size === 0) rmSync(olderStateFile);
    } catch {
      // The folder is read-only here, as in a sandbox. Every command tries this, and none should fail for it.
    }
  }
}

/** Once Claude Code has filled the file, only the user can say which of the two they want. */
export function examineStateFiles(): Health | undefined {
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
