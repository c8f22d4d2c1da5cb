import { join } from "node:path";
import type { PathRule } from "../../../model/sandbox.ts";
import { inHome, type Variables, type Work } from "../../footprint.ts";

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

/** Claude Code shortens a longer name in a way of its own. */
const MAX_NAME = 200;

/** It keeps each folder's conversations and memory apart. A task writes only its own, and reads its repository's memory. */
export function projectRules(folder: string, work: Work | undefined): PathRule[] {
  if (!work) return [];
  const projects = join(folder, "projects");
  const memory = memoryOf(folder, work.repository);
  if ([work.repository, ...work.folders].some(({ length }) => length > MAX_NAME))
    return [{ path: memory, access: "guard" }];
  return [
    { path: projects, access: "hide" },
    { path: memory, access: "read" },
    ...work.folders.map((path): PathRule => ({ path: join(projects, nameOf(path)), access: "write" })),
  ];
}

export function memoryOf(folder: string, repository: string): string {
  return join(folder, "projects", nameOf(repository), "memory");
}

function nameOf(path: string): string {
  return path.replace(/[^a-zA-Z0-9]/g, "-");
}
