import * as fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { OWN_SETTINGS, type Repository } from "../git/repository.ts";
import type { Worktree } from "../git/worktree.ts";
import { errorCode } from "../model/error.ts";
import { withoutCredentials } from "./credentials.ts";

const SHARED = ["HEAD", "refs", "packed-refs", "reftable", "shallow", "info", "hooks"];

export interface PrivateGit {
  /** Stands in for the repository's Git directory. */
  common: string;
  /** Stands in for the worktree's. */
  own: string;
  /** The other object stores that it needs to see. */
  borrowed: string[];
}

/** Copies all of a Git directory that one worktree uses, but for its objects, which it borrows from `objects`. */
export function copyGitDirectory({ repository, gitDir }: Worktree, common: string, objects: string): PrivateGit {
  const real = repository.gitDir;
  const own = join(common, relative(real, gitDir));
  const left = [join(real, "refs", "belay"), join(gitDir, "modules"), join(gitDir, OWN_SETTINGS)];
  // Git compares an index's own timestamp with those of its entries.
  const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };
  const copy = (from: string, to: string): void => {
    try {
      fs.cpSync(from, to, { ...options, filter: (path) => !left.includes(path) && !path.endsWith(".lock") });
    } catch (error) {
      // Loose refs go when Git packs them, which is why they are copied before the packed ones.
      if (errorCode(error) !== "ENOENT") throw error;
      if (fs.existsSync(from)) copy(from, to);
    }
  };
  for (const name of SHARED) copy(join(real, name), join(common, name));
  copy(gitDir, own);
  fs.writeFileSync(join(own, "commondir"), "../..\n");
  for (const name of ["objects/info", "lfs"]) fs.mkdirSync(join(common, name), { recursive: true });
  fs.writeFileSync(
    join(common, "config"),
    withoutCredentials(fs.readFileSync(join(real, "config"), "latin1")),
    "latin1",
  );
  const borrowed = borrowedStores(repository);
  fs.writeFileSync(join(common, "objects/info/alternates"), [objects, ...borrowed].join("\n"));
  return { common, own, borrowed };
}

/** The stores that a repository takes objects from, as after `git clone --reference`. */
export function borrowedStores({ gitDir }: Repository): string[] {
  const stores = new Set([join(gitDir, "objects")]);
  for (const store of stores) {
    const file = join(store, "info", "alternates");
    const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n") : [];
    for (const line of lines) if (/^[^#]/.test(line)) stores.add(resolve(store, line));
  }
  return [...stores].slice(1);
}
