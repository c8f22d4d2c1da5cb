import { homedir } from "node:os";
import { join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { readSmallText } from "../process/paths.ts";
import type { ReferenceForm } from "./references.ts";

export type Variables = Record<string, string | undefined>;

/** Where a runtime is to work. `folders` are the worktree, and the one in which a forked session began. */
export interface Work {
  repository: string;
  folders: string[];
}

/** Where a runtime keeps its things and whom it calls, which is what a sandbox must leave open for it. */
export interface Footprint {
  /** Hidden from every other runtime, and from setup and checks. */
  own: PathRule[];
  /** The user's settings, which may name a model endpoint. No agent may be able to write them. */
  settings: string[];
  /** How those name a variable. Without it, in any way that some runtime does. */
  references?: ReferenceForm[];
  /** The files that set variables for the whole agent, such as its proxy. */
  variableFiles?: string[];
  /** The user's instructions, which may import other files. */
  instructions?: string[];
  /** The text in which the user has it use variables, where that is not all of `settings`. */
  definitions?(repository: string | undefined): string;
  /** Parts of other runtimes' state that it reads. */
  borrows?: string[];
  hosts: string[];
  backgroundHosts?: string[];
  keychain?: boolean;
  preferences?: string[];
  /** It can be set up to use a cloud's models, with that cloud's own sign-in. */
  clouds?: boolean;
}

/** The text of those of the files that can be read, without the lines that are comments. */
export function readSettingsText(files: string[]): string {
  const texts = files.map((file) => readSmallText(file).replace(/^\ufeff/, ""));
  return texts.join("\n").replace(/^\s*(#|\/\/).*$/gm, "");
}

export function inHome(...parts: string[]): string {
  return join(homedir(), ...parts);
}

/**
 * A folder of state, which is shared so that a refreshed credential is too. `guarded` entries start programs or give
 * orders later, and `fresh` ones would if they were kept. A name that ends in a slash is a folder.
 */
export function stateFolder(path: string, guarded: string[] = [], fresh: string[] = []): PathRule[] {
  const rule = (access: PathRule["access"], name: string): PathRule => ({
    path: join(path, name.replace(/\/$/, "")),
    access,
    placeholder: name.endsWith("/") ? "folder" : "file",
  });
  return [
    { path, access: "write" },
    ...guarded.map((name) => rule("guard", name)),
    ...fresh.map((name) => rule("fresh", name)),
  ];
}

/** The instructions, skills and commands that several agents read from Claude's folder. */
export function sharedInstructions(): string[] {
  return ["CLAUDE.md", "rules", "skills", "commands", "agents"].map((name) => inHome(".claude", name));
}
