import type { Worktree } from "../git/worktree.ts";
import type { Attestation } from "../model/sandbox.ts";
import type { Mount } from "./layout.ts";

/** One sandbox, as its policy comes out on this machine. */
export interface Plan {
  mounts: Mount[];
  /** Files and folders that programs start from. */
  programs: string[];
  /** An empty folder, out of the sandbox's reach, for the mechanism's own files. */
  folder: string;
  worktree: Worktree | null;
  /** Git gets a directory of its own to write to, which is dropped afterwards. */
  writableGit: boolean;
  /** The loopback ports that lead out. Null if the network is shared. */
  ports: number[] | null;
  keychain: boolean;
}

export interface Wrapping {
  /** Put before the command. */
  command: [string, ...string[]];
  env: Record<string, string>;
  /** For the wrapper to read, each on a descriptor of its own from `FIRST_INPUT` on. */
  inputs: Buffer[];
  /** What is enforced in the end. */
  mounts: Mount[];
}

export const FIRST_INPUT = 5;

/** How one platform enforces a plan. */
export interface Mechanism {
  name: Attestation["mechanism"];
  /** The sandbox has a loopback of its own, so Belay's ports must be opened from inside. */
  ownLoopback: boolean;
  /** It can protect a path that does not exist. */
  protectsByName: boolean;
  /** What to do about a sandbox that does not start, worded to follow "hint:". */
  fix(complaint: string): string;
  wrap(plan: Plan): Wrapping;
}
