// The task's own layer, which takes whatever its agent writes outside the tree's files.
import { mkdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { ignoredEntries } from "../git/ignored.ts";
import { includedIn } from "../git/include.ts";
import type { Worktree } from "../git/worktree.ts";
import { copyPath, searchWith } from "../process/copy.ts";
import { readNote, writeNote } from "../process/note.ts";
import { contains, entriesOf, isDirect, isFolder, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import type { Mount } from "../sandbox/layout.ts";
import { isDependency, VOLATILE } from "./dependencies.ts";
import { type Moves, relocateFiles } from "./relocation.ts";
import { type Layer, readLayer, useLayer } from "./shelf.ts";
import { copyRoots, movesOf } from "./spreading.ts";

/** What the worktree was given. Its time of change is when that happened. */
interface Given {
  layer: string;
  /** The roots that are overlays in a sandbox, and empty folders outside. */
  mounted: string[];
}

export class AgentLayer {
  /** Holds the agent's home and caches, and under `tree` what it wrote over the mounted roots. */
  readonly upper: string;
  readonly #own: string;
  readonly #note: string;
  readonly #worktree: Worktree;

  constructor(own: string, worktree: Worktree) {
    this.upper = join(own, "agent");
    this.#own = own;
    this.#note = join(own, "given.json");
    this.#worktree = worktree;
  }

  /** The layer below it. */
  get lower(): Layer | undefined {
    const given = readNote<Given>(this.#note);
    return given && readLayer(given.layer);
  }

  /** Gives the worktree the layer's ignored files, in place of those of the layer before. */
  async take(layer: Layer, overlays: boolean): Promise<void> {
    if (this.lower?.folder === layer.folder) return;
    const { path: worktree } = this.#worktree;
    if (this.lower) await this.#clear();
    // Two installs must not be mixed, and a package that the task has removed needs none.
    const isWanted = (path: string): boolean =>
      !isDependency(join(layer.folder, "tree"), path) ||
      (entriesOf(join(worktree, path)).length === 0 &&
        (basename(path) !== "node_modules" || isFolder(join(worktree, dirname(path)))));
    const fitting = layer.roots.filter(({ path }) => isWanted(path));
    const mounted = fitting.flatMap(({ path, large }) => (large && overlays ? path : []));
    const copied = fitting.map(({ path }) => path).filter((path) => !mounted.includes(path));
    const moves = movesOf(layer, worktree, this.upper);
    await copyRoots(layer, copied, worktree, moves);
    const mentions = layer.mentions.filter((file) => mounted.some((root) => contains(root, file)));
    relocateFiles(join(layer.folder, "tree"), join(this.upper, "tree"), mentions, moves);
    this.holds(layer, mounted);
  }

  /** Notes that the worktree has the layer's files. */
  holds({ folder }: Layer, mounted: string[] = []): void {
    writeNote(this.#note, { layer: folder, mounted } satisfies Given);
  }

  /** For a checkout that has been given a copy of the other worktree's ignored files. */
  async copyFrom(other: AgentLayer): Promise<void> {
    const layer = other.lower;
    // The agent may be at work, so files come and go.
    if (isFolder(other.upper)) await copyPath(other.upper, this.upper).catch(() => {});
    removeFolder(join(this.upper, "work"));
    if (!layer) return;
    const moves: Moves = [
      [other.#worktree.path, this.#worktree.path],
      [other.upper, this.upper],
    ];
    for (const top of [this.#worktree.path, join(this.upper, "tree")]) relocateFiles(top, top, layer.mentions, moves);
    useLayer(layer.folder, this.#own);
    this.holds(layer, other.#mounted);
  }

  /** A folder that a person has filled by hand is left to show as it is. No agent may be at work. */
  mounts(readOnly: boolean): Mount[] {
    const { path: worktree } = this.#worktree;
    const layer = this.lower;
    return this.#mounted.flatMap((root): Mount[] => {
      const path = join(worktree, root);
      const stats = ownStats(path);
      const isFree = stats
        ? stats.isDirectory() && entriesOf(path).every(({ name }) => VOLATILE.test(name))
        : !readOnly && isFolder(dirname(path));
      if (!layer || !isDirect(worktree, root) || !isFree) return [];
      const lower = join(layer.folder, "tree", root);
      if (readOnly) return [{ path, access: "read", source: lower }];
      const source = join(this.upper, "tree", root);
      for (const folder of [path, source]) mkdirSync(folder, { recursive: true });
      return [
        { path, access: "write", source, overlay: { lowers: [lower], work: join(this.upper, "work/tree", root) } },
      ];
    });
  }

  /** The ignored files that were made or changed since the layer was given. A folder that is new stands for its files. */
  async changes(): Promise<string[]> {
    const roots = this.lower?.roots.map(({ path }) => path) ?? [];
    const included = Object.keys(includedIn(this.#worktree));
    const isGiven = (path: string): boolean => [...roots, ...included].some((given) => contains(path, given));
    const made = (await ignoredEntries(this.#worktree)).filter((path) => !isGiven(path));
    const tops = [this.#worktree.path, join(this.upper, "tree")];
    return [...made, ...(await Promise.all(tops.map((top) => this.#changedIn(top, roots)))).flat()];
  }

  /** The layer's ignored files and folders that are as they were given. */
  async unchangedRoots(): Promise<string[]> {
    const roots = this.lower?.roots.map(({ path }) => path) ?? [];
    const others = roots.filter((root) => !isDependency(this.#worktree.path, root));
    const changed = await this.#changedIn(this.#worktree.path, others);
    return roots.filter((root) => !changed.some((path) => contains(root, path)));
  }

  get #mounted(): string[] {
    return readNote<Given>(this.#note)?.mounted ?? [];
  }

  async #changedIn(top: string, roots: string[]): Promise<string[]> {
    const paths = roots
      .filter((root) => isDirect(top, root) && ownStats(join(top, root)))
      .map((root) => join(top, root));
    if (paths.length === 0) return [];
    const filesAndLinks = ["(", "-type", "f", "-o", "-type", "l", ")"];
    const found = await searchWith("find", [...paths, ...filesAndLinks, "-cnewer", this.#note, "-print0"]);
    return found.split("\0").flatMap((path) => (path ? relative(top, path) : []));
  }

  /** Dependencies go, as an install would replace them. Anything else stays if someone has changed it. */
  async #clear(): Promise<void> {
    const { path: worktree } = this.#worktree;
    const ignored = await ignoredEntries(this.#worktree);
    for (const { path } of this.lower?.roots ?? []) {
      if (!ignored.includes(path)) continue;
      if (isDependency(worktree, path) || (await this.#changedIn(worktree, [path])).length === 0)
        removeFolder(join(worktree, path));
    }
    for (const part of ["tree", "work", "caches", "home"]) removeFolder(join(this.upper, part));
  }
}
