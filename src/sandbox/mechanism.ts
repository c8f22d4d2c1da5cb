import type { Worktree } from "../git/worktree.ts";
import type { Attestation } from "../model/sandbox.ts";
import type { Link, Mount } from "./layout.ts";
import type { PrivateGit } from "./private-git.ts";

/** One sandbox, as its policy comes out on this machine. */
export interface Plan {
  mounts: Mount[];
  links: Link[];
  /** An empty folder, out of the sandbox's reach, for the mechanism's own files. */
  folder: string;
  worktree: Worktree | null;
  git: PrivateGit[];
  /** Other paths for the worktree, where the mechanism can give it any. */
  aliases: string[];
  /** The worktree lasts for one run, so Git may write to the directory that it is given. */
  disposable: boolean;
  /** Null if the network is shared. Otherwise the ports that a shared loopback must keep closed. */
  ports: { closed: number[] } | null;
  keychain: boolean;
  preferences: string[];
}

export interface Wrapping {
  /** Put before the command. */
  command: [string, ...string[]];
  env: Record<string, string>;
  /** For the wrapper to read, each on a descriptor of its own from `FIRST_INPUT` on. */
  inputs: Buffer[];
  /** What is enforced in the end. */
  mounts: Mount[];
  /** Where the sandbox has what the user has at a path. */
  place(path: string): string;
}

export const FIRST_INPUT = 5;

/** How one platform enforces a plan. */
export interface Mechanism {
  name: Attestation["mechanism"];
  /** The sandbox has a loopback of its own, so Belay's ports must be opened from inside. */
  ownLoopback: boolean;
  /** It can protect a path that does not exist. */
  protectsByName: boolean;
  /** Whether it can stack folders on the file system of this empty one. */
  canOverlay(folder: string): boolean;
  /** What to do about a sandbox that does not start, worded to follow "hint:". */
  fix(complaint: string): string;
  /** A folder of programs that stand in for the system's, once `wrap` has filled it. */
  shims?(plan: Plan): string;
  wrap(plan: Plan): Wrapping;
}
