import { homedir } from "node:os";
import { join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";

export type Variables = Record<string, string | undefined>;

/** Where a runtime keeps its things and whom it calls, which is what a sandbox must leave open for it. */
export interface Footprint {
  /** Hidden from every other runtime, and from setup and checks. */
  own: PathRule[];
  /** The user's settings, which may name a model endpoint. No agent may be able to write them. */
  settings: string[];
  /** Parts of other runtimes' state that it reads. */
  borrows?: string[];
  hosts: string[];
  backgroundHosts?: string[];
  keychain?: boolean;
  /** It can be set up to use a cloud's models, with that cloud's own sign-in. */
  clouds?: boolean;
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

/** The instructions and skills that several agents read from Claude's folder. */
export function sharedInstructions(): string[] {
  return [inHome(".claude", "CLAUDE.md"), inHome(".claude", "skills")];
}
