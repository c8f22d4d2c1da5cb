import * as fs from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { BelayError } from "../../model/error.ts";
import { removeFolder } from "../../process/remove.ts";
import type { LaunchContext } from "../adapter.ts";
import { SETTINGS_FILES, USER_FILES } from "./profile.ts";
import { actsFreely } from "./rules.ts";
import { mergeSettings, parseSettings, readSettings } from "./settings.ts";
import { type GuardedShell, guardShell } from "./shell.ts";

type Variables = Record<string, string>;

const SKILLS = ["skill", "skills"];
const INSTRUCTIONS = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

const pathsIn = (folder: string, names: string[]): string[] => names.map((name) => join(folder, name));

/**
 * OpenCode adds `$schema` to each settings file that it reads, and installs packages into each settings folder. So it
 * gets the files' content in a variable, and a copy of the folders. No settings file is copied: it may hold a key.
 */
export function createOverlay(context: LaunchContext): {
  env: Variables;
  shell: GuardedShell;
} {
  const { cwd, env, scratch: root, readOnly, sandboxed } = context;
  requireInside(cwd, [".opencode", ...SETTINGS_FILES, ...pathsIn(".opencode", SETTINGS_FILES)]);
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), ".config");
  const userFolder = join(configHome, "opencode");
  // Even with --pure it would load the plugins of the project's folder, and start the tool servers of its settings.
  const project = readOnly ? [] : [cwd];
  const folders = [...project.map(() => ".opencode"), env.OPENCODE_CONFIG_DIR].flatMap((path) =>
    path ? resolve(cwd, path) : [],
  );
  const named = env.OPENCODE_CONFIG ? [resolve(cwd, env.OPENCODE_CONFIG)] : [];
  const user = readSettings(pathsIn(userFolder, USER_FILES), env);
  const later = [
    ...readSettings([...named, ...[...project, ...folders].flatMap((folder) => pathsIn(folder, SETTINGS_FILES))], env),
    parseSettings(env.OPENCODE_CONFIG_CONTENT ?? "", join(cwd, "OPENCODE_CONFIG_CONTENT"), env),
  ];
  const all = mergeSettings([...user, ...later]);

  // A launch that was given up for a new probe has left one.
  removeFolder(root);
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  const copy = copyFolders(folders.filter(fs.existsSync), cwd, join(root, "project"));
  // The user's own folder stays in place unless OpenCode would rewrite a file in it, or fail for not being let add one.
  const isUnprepared = sandboxed && !fs.existsSync(join(userFolder, ".gitignore"));
  const standIn = isUnprepared || user.some(({ $schema }) => !$schema) ? join(root, "config") : undefined;
  if (standIn) {
    linkEntries(configHome, standIn, ["opencode"]);
    linkEntries(userFolder, join(standIn, "opencode"), USER_FILES);
  }
  // With the search for project settings off, relative patterns start here, and absolute ones match one folder only.
  const base = copy ?? join(standIn ?? configHome, "opencode");
  const patterns = (all.instructions ?? []).map((path) =>
    /^(https?:|~?\/)/.test(path) ? path : relative(base, join(cwd, path)),
  );
  const guides = [
    ...(copy && !env.OPENCODE_CONFIG_DIR ? [join(userFolder, "AGENTS.md")] : []),
    ...pathsIn(cwd, INSTRUCTIONS).filter(fs.existsSync).slice(0, 1),
  ];
  // Skills stay where they are, so that their scripts are inside the worktree.
  const skills = folders.flatMap((folder) => pathsIn(folder, SKILLS)).filter(fs.existsSync);
  const shell = guardShell(all.shell ?? env.SHELL, env, { folder: root, open: actsFreely(context) });
  const content = {
    ...(standIn ? all : mergeSettings(later)),
    instructions: [...guides, ...patterns],
    skills: { ...all.skills, paths: [...skills, ...(all.skills?.paths ?? [])] },
    shell: shell.path,
    // Its snapshots would go to a folder that a sandbox cannot write to or does not keep, and Belay takes its own.
    ...(sandboxed && { snapshot: false }),
  };
  return {
    env: {
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_CONFIG_CONTENT: JSON.stringify(content),
      ...(env.OPENCODE_CONFIG && { OPENCODE_CONFIG: "" }),
      ...((copy || env.OPENCODE_CONFIG_DIR) && { OPENCODE_CONFIG_DIR: base }),
      ...(standIn && { XDG_CONFIG_HOME: standIn }),
    },
    shell,
  };
}

/** These are read with the user's rights and passed to the agent, which could have linked one to a hidden file. */
function requireInside(cwd: string, names: string[]): void {
  const inside = `${fs.realpathSync(cwd)}/`;
  const stray = pathsIn(cwd, names).find((path) => fs.existsSync(path) && !fs.realpathSync(path).startsWith(inside));
  if (stray)
    throw new BelayError("invalid-settings", `${stray} leads out of the worktree.`, "replace the link with a copy.");
}

/** Agents, commands, plugins and tools. Beside the copy are links to the worktree, for their relative imports. */
function copyFolders(folders: string[], cwd: string, parent: string): string | undefined {
  if (folders.length === 0) return undefined;
  const copy = join(parent, ".opencode");
  linkEntries(cwd, parent, [".opencode", ".git"]);
  for (const folder of folders.map((path) => fs.realpathSync(path))) {
    const left = pathsIn(folder, [...SETTINGS_FILES, ...SKILLS, "node_modules"]);
    fs.cpSync(folder, copy, { recursive: true, filter: (path) => !left.includes(path) });
  }
  return copy;
}

function linkEntries(from: string, to: string, except: string[]): void {
  fs.mkdirSync(to, { recursive: true });
  const names = fs.existsSync(from) ? fs.readdirSync(from) : [];
  for (const name of names) if (!except.includes(name)) fs.symlinkSync(join(from, name), join(to, name));
}
