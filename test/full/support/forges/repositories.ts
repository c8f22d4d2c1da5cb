// The Git side of a stand-in: bare repositories, which the user's Git reaches through `insteadOf`.

import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, createRepository, git, scratchFolder } from "../../../support/scratch.ts";

/** A rule is in force while the repository has a file of its name. */
const HOOK = `#!/bin/sh
refuse() { echo "$1" >&2; exit 1; }
[ -e read-only ] && refuse "You are not allowed to push to this project."
while read -r old new ref; do
  case "$ref" in refs/pull/* | refs/merge-requests/*) refuse "$ref is hidden." ;; esac
  [ -e protected ] && [ "$ref" = refs/heads/trunk ] && refuse "trunk is protected."
  if [ -e prefix ] && ! git show-ref --quiet --verify "$ref"; then
    case "$ref" in "refs/heads/$(cat prefix)"*) ;; *) refuse "The name of a branch must start with $(cat prefix)." ;; esac
  fi
done
exit 0
`;

export class Repositories {
  readonly #root = scratchFolder();

  constructor(home: string, url: string) {
    // Not in ~/.gitconfig, which tests replace.
    mkdirSync(join(home, ".config/git"), { recursive: true });
    appendFileSync(join(home, ".config/git/config"), `[url "${this.#root}/"]\n\tinsteadOf = ${url}/\n`);
  }

  bare(project: string): string {
    return join(this.#root, `${project}.git`);
  }

  create(project: string, seed: string): void {
    const bare = this.bare(project);
    git(this.#root, "init", "--quiet", "--bare", "--initial-branch=trunk", bare);
    // Here it overrides what the user's own settings say about hooks.
    git(bare, "config", "core.hooksPath", bare);
    writeFileSync(join(bare, "pre-receive"), HOOK, { mode: 0o755 });
    this.copy(seed, "trunk", project, "refs/heads/trunk");
  }

  setRule(project: string, rule: "read-only" | "protected" | "prefix", value: string | boolean): void {
    const path = join(this.bare(project), rule);
    if (value === false) rmSync(path, { force: true });
    else writeFileSync(path, String(value));
  }

  git(project: string, ...args: string[]): string {
    return git(this.bare(project), ...args);
  }

  /** Undefined if Git answers no. */
  ask(project: string, ...args: string[]): string | undefined {
    try {
      return this.git(project, ...args);
    } catch (error) {
      if (error.status !== 1) throw error;
      return undefined;
    }
  }

  tip(project: string, branch: string): string | undefined {
    return this.ask(project, "rev-parse", "--quiet", "--verify", `refs/heads/${branch}`);
  }

  /** A fetch, which no rule applies to. */
  copy(repository: string, from: string, project: string, to: string): void {
    this.git(project, "fetch", "--quiet", "--no-tags", repository, `+${from}:${to}`);
  }

  /** A new branch starts from `trunk`. */
  commit(project: string, branch: string, files: Record<string, string>): string {
    const work = createRepository(join(scratchFolder(), "work"), null);
    git(work, "fetch", "--quiet", this.bare(project), `refs/heads/${this.tip(project, branch) ? branch : "trunk"}`);
    git(work, "checkout", "--quiet", "--detach", "FETCH_HEAD");
    commitFiles(work, files);
    this.copy(work, "HEAD", project, `refs/heads/${branch}`);
    return git(work, "rev-parse", "HEAD");
  }
}
