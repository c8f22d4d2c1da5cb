import { join } from "node:path";
import { inHome, type Variables } from "../../footprint.ts";

interface ClaudePlaces {
  folder: string;
  /** It holds the account, the tool servers and what is known of each project. */
  stateFile: string;
  /** Where that was kept before. Claude Code uses this one whenever it exists. */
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
