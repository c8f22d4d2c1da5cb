import { mkdirSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { type Cache, cachesFor } from "../environment/ecosystems.ts";
import { changedPaths, differences } from "../git/diff.ts";
import { filesOf } from "../git/ignored.ts";
import { presentObjects } from "../git/objects.ts";
import type { Worktree } from "../git/worktree.ts";
import { digest } from "../model/digest.ts";
import { newId } from "../model/id.ts";
import type { TaskSettings } from "../model/manifest.ts";
import { pickVariables } from "../process/environment.ts";
import { realPath, targetStats } from "../process/paths.ts";
import { siblingsOf } from "../sandbox/siblings.ts";
import { exclusively } from "../store/lock.ts";
import { findDependencies, interpretersOf, markOfDependencies, markOfSources } from "./dependencies.ts";
import { findIncluded } from "./included.ts";
import { changesInputs } from "./inputs.ts";
import { ownMavenCaches } from "./own-code.ts";
import { type Layer, layersOn, removeLayer, unusedLayers, useLayer } from "./shelf.ts";
import { takeEdits } from "./spreading.ts";

/** Native modules and virtual environments belong to one version of these. */
const INTERPRETERS = ["node", "python3", "ruby"];
/** So that going back and forth between two branches builds nothing again. */
const KEPT_UNUSED = 2;

export interface LayerPlaces {
  /** Holds a shelf for each repository. */
  shelves: string;
  /** The task's own folder, with its shelf, its agent's layer and its results. */
  own: string;
}

/** What a layer is made from, besides a tree. */
interface Recipe {
  key: string;
  /** The user's installed dependencies. */
  dependencies: string[];
}

/** One run's way to the layers of its repository and its task. What it learns of the checkout stands for the run. */
export class Layers {
  readonly overlays: boolean;
  readonly own: string;
  /** The folders of the shared layers that this run has begun. */
  readonly begun: string[] = [];
  readonly #shared: string;
  readonly #worktree: Worktree;
  readonly #settings: TaskSettings;
  #files: Promise<string[]> | undefined;
  #siblings: Promise<string[]> | undefined;
  #included: Promise<string[]> | undefined;
  #recipe: Promise<Recipe> | undefined;

  constructor({ shelves, own }: LayerPlaces, worktree: Worktree, settings: TaskSettings) {
    this.overlays = settings.sandbox?.attestation.overlays ?? false;
    this.own = own;
    this.#shared = join(shelves, digest({ gitDir: worktree.repository.gitDir }).slice(-12));
    this.#worktree = worktree;
    this.#settings = settings;
  }

  /** Of the task's base. */
  files(): Promise<string[]> {
    this.#files ??= filesOf(this.#worktree, this.#worktree.base);
    return this.#files;
  }

  async caches(): Promise<Cache[]> {
    const files = await this.files();
    return [...cachesFor(files), ...ownMavenCaches(this.#worktree.repository.path, files)];
  }

  /** The packages beside the checkout that the project depends on. */
  siblings(): Promise<string[]> {
    this.#siblings ??= this.files().then((files) => siblingsOf(this.#worktree.repository.path, files));
    return this.#siblings;
  }

  async interpreters(): Promise<string[]> {
    return interpretersOf(this.#worktree.repository.path, (await this.recipe()).dependencies);
  }

  included(): Promise<string[]> {
    this.#included ??= findIncluded(this.#worktree.repository);
    return this.#included;
  }

  recipe(): Promise<Recipe> {
    this.#recipe ??= this.#readRecipe();
    return this.#recipe;
  }

  /** A layer that setup would make again from this tree. */
  async find(tree: string, { sharedOnly = false } = {}): Promise<Layer | undefined> {
    const { key } = await this.recipe();
    const shelves = sharedOnly ? [this.#shared] : [this.#shared, this.#ownShelf];
    for (const layer of shelves.flatMap(layersOn)) {
      if (layer.key !== key || !(await this.fits(layer, tree))) continue;
      useLayer(layer.folder, this.own);
      return layer;
    }
    return undefined;
  }

  /** A file that setup changes may be as it found it, or as it left it. */
  async fits(layer: Layer, tree: string): Promise<boolean> {
    const { before, after, inputs } = layer;
    if (tree === before && tree === after) return true;
    const place = this.#worktree;
    await takeEdits(layer, place);
    const trees = [...new Set([before, after])];
    if ((await presentObjects(place, trees)).length < trees.length) return false;
    const { files, newFolders } = await differences(place, before, tree);
    if (before === after) return !changesInputs(inputs, files, newFolders);
    const [edited, unlike] = await Promise.all([
      changedPaths(place, before, after).then((paths) => new Set(paths)),
      changedPaths(place, after, tree).then((paths) => new Set(paths)),
    ]);
    const own = files.filter(({ path }) => unlike.has(path));
    return !own.some(({ path }) => edited.has(path)) && !changesInputs(inputs, own, newFolders);
  }

  /** The repository's newest, whose downloads spare the next one its own. */
  seed(): Layer | undefined {
    const [newest] = layersOn(this.#shared);
    return newest;
  }

  /** A folder for a new layer. Only the setup of files that no agent has touched may be `shared`. */
  begin(shared: boolean): string {
    const folder = join(shared ? this.#shared : this.#ownShelf, newId(8));
    if (shared) this.begun.push(folder);
    useLayer(folder, this.own);
    return folder;
  }

  /** Removes what newer layers have replaced. The task's own in `kept` stay. */
  tidy(kept: string[]): void {
    const unused = unusedLayers(this.#shared);
    const spare = layersOn(this.#shared).filter(({ folder }) => unused.includes(folder));
    const own = unusedLayers(this.#ownShelf, [this.own]).filter((folder) => !kept.includes(folder));
    const spared = spare.slice(0, KEPT_UNUSED).map(({ folder }) => folder);
    for (const folder of [...unused, ...own]) if (!spared.includes(folder)) removeLayer(folder);
  }

  /** Of tasks that start together, one runs setup and the others take its layer. */
  async inTurn<T>(step: () => Promise<T>, signal: AbortSignal): Promise<T> {
    mkdirSync(this.#shared, { recursive: true });
    return exclusively(join(this.#shared, "lock"), step, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      throw error;
    });
  }

  get #ownShelf(): string {
    return join(this.own, "shelf");
  }

  async #readRecipe(): Promise<Recipe> {
    const { repository } = this.#worktree;
    const { setup, warm = null, sandbox, env } = this.#settings;
    const [found, included] = await Promise.all([findDependencies(repository), this.included()]);
    // It starts by emptying them, so a copy would be wasted.
    const dependencies = found.filter((path) => !(/^npm ci\b/.test(setup ?? "") && path === "node_modules"));
    const key = digest({
      setup,
      warm,
      // Enough to tell values apart, and too little to confirm a guess at a secret.
      variables: digest({ values: pickVariables(process.env, env) }).slice(-4),
      siblings: markOfSources(await this.siblings()),
      confined: sandbox !== null,
      overlays: this.overlays,
      dependencies: markOfDependencies(repository.path, dependencies),
      included: included.map((path) => `${path} ${targetStats(join(repository.path, path))?.mtimeMs}`),
      interpreters: INTERPRETERS.map((name) => realPath(which.sync(name, { nothrow: true }) ?? "") ?? ""),
    });
    return { key, dependencies };
  }
}
