// One random sequence of what agents, people and a target do, with the three promises checked after each step.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { libraryOn } from "../../src/library/library.ts";
import { isRefusal } from "../../src/model/error.ts";
import { runsOf } from "../../src/store/runs.ts";
import { Store } from "../../src/store/store.ts";
import { commitFiles, createRepository, filesUnder, git, writeFiles } from "./scratch.ts";
import { createShellWorld } from "./shell-world.ts";

const PATHS = ["a.txt", "b.txt", "src/c.txt", "lib/d.txt", "e.log", "f.bin"];
/** Passes if each file in `needs` names one that is there. */
const CHECK = 'for need in needs/*; do [ ! -e "$need" ] || [ -e "$(cat "$need")" ] || exit 1; done';
const MARK = /(?:work|purged)-\d+-/g;
const STEPS = 8;

interface Known {
  id: string;
  worktree: string;
  /** The paths that anyone has written in it. */
  touched: Set<string>;
  /** The contents that it had when Belay replaced or removed its files. */
  owed: Set<string>;
  gone?: boolean;
}

export async function playSequence(seed: number): Promise<void> {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 4) % limit;
  };
  const pick = <T>(items: T[]): T => items[below(items.length)];
  let marks = 0;
  const content = (path: string, kind: string) => `${path.endsWith(".bin") ? "\0" : ""}${kind}-${++marks}-\n`;

  const world = createShellWorld({ files: { "a.txt": "a\n", "f.bin": "\0", ".gitignore": "*.log\n" } });
  const { repository } = world;
  const hasSubmodule = seed % 4 === 0;
  if (hasSubmodule) {
    world.git("submodule", "add", createRepository(join(world.root, "library")), "sub");
    commitFiles(repository, {});
  }
  world.onBelay("true");
  for (const [name, value] of Object.entries(world.environment)) vi.stubEnv(name, value);
  const store = await Store.open(world.home);
  const belay = libraryOn(store);
  onTestFinished(() => {
    belay.close();
    vi.unstubAllEnvs();
  });
  const tasks: Known[] = [];
  const purged = new Set<string>();
  const log: string[] = [];

  const attempt = (cwd: string, ...args: string[]) => {
    try {
      return git(cwd, ...args);
    } catch {
      return undefined;
    }
  };
  const marksIn = (text = "") => text.match(MARK) ?? [];
  const onDisk = (folder: string) =>
    existsSync(folder) ? filesUnder(folder).flatMap((file) => marksIn(readFileSync(file, "latin1"))) : [];
  const inHistory = (folder: string, ...tips: string[]) =>
    marksIn(attempt(folder, "log", "-p", "-m", "--text", ...tips));
  const passesIn = (folder: string) => spawnSync("sh", ["-c", CHECK], { cwd: folder }).status === 0;
  const refusable = (step: Promise<unknown>) =>
    step.catch((error) => {
      if (!isRefusal(error) || error.code === "git-failed") throw error;
      log.push(`  refused: ${error.code}`);
    });

  /** A shell command that edits the task's files. */
  function edit(task: Pick<Known, "touched">): string {
    const path = hasSubmodule && below(4) === 0 ? "sub/s.txt" : pick(PATHS);
    task.touched.add(path.startsWith("sub/") ? "sub" : path);
    const write = `mkdir -p $(dirname ${path}); printf '${content(path, "work").replace("\0", "\\0")}' > ${path}`;
    const need = `needs/${marks}`;
    task.touched.add(need);
    const inner = path.startsWith("sub/") ? "git -C sub add -A; git -C sub commit -qm Inner; " : "";
    const commit = `${inner}git add -A; git commit -qm 'Work ${marks}'`;
    return pick([
      write,
      `${write}; ${commit}`,
      `${write}; mkdir -p needs; echo ${path} > ${need}`,
      `${write}; git add -f ${path}`,
      `rm -f ${path}`,
    ]);
  }
  const byHand = (task: Known, command: string) => {
    log.push(`  ${command}`);
    spawnSync("sh", ["-c", command], { cwd: task.worktree, env: world.environment });
  };
  const replacing = async (task: Known, step: () => Promise<unknown>) => {
    for (const mark of onDisk(task.worktree)) if (mark.startsWith("work")) task.owed.add(mark);
    await refusable(step());
  };
  async function start() {
    const known = { touched: new Set<string>(), owed: new Set<string>() };
    const prompt = edit(known);
    log.push(`  ${prompt}`);
    const { id, worktree } = await belay.run({ prompt, cwd: repository, checks: [CHECK] });
    tasks.push({ ...known, id, worktree });
    await belay.wait(id);
  }
  function moveTarget() {
    const path = pick(PATHS);
    const kind = pick(["file", "file", "ignore", "attributes", ...(hasSubmodule ? ["submodule"] : [])]);
    log.push(`  ${kind} ${path}`);
    if (kind === "file") writeFiles(repository, { [path]: content(path, "purged") });
    if (kind === "file") world.git("add", "--force", path);
    if (kind === "ignore") writeFiles(repository, { ".gitignore": pick(["lib/\n", "*.log\nb.txt\n", "\n"]) });
    if (kind === "attributes")
      writeFiles(repository, { ".gitattributes": pick(["*.txt -diff\n", "a.txt binary\n", "*.txt text\n"]) });
    if (kind === "submodule") commitFiles(join(repository, "sub"), { "t.txt": `${++marks}` });
    world.git("add", "--all");
    world.git("commit", "--allow-empty", "--message", "Teammate");
  }
  function forcePush() {
    if (world.git("log", "-1", "--format=%s") !== "Teammate") moveTarget();
    const dropped = inHistory(repository, "trunk");
    world.git("reset", "--hard", "HEAD^");
    world.git("submodule", "update", "--no-fetch");
    for (const mark of dropped) if (!inHistory(repository, "trunk").includes(mark)) purged.add(mark);
    // Without its logs, only what Belay has seen tells whose commit that was.
    return Promise.all(tasks.map(({ id, gone }) => gone || belay.check(id).then(() => belay.wait(id)))).then(() => {
      world.git("reflog", "expire", "--expire=now", "--all");
      world.git("gc", "--quiet", "--prune=now");
    });
  }
  async function merge(task: Known) {
    const before = world.git("rev-parse", "trunk");
    const shown = await belay.check(task.id).then(() => belay.wait(task.id));
    await refusable(belay.merge(task.id, { squash: below(4) === 0 }));
    const { runs } = await belay.wait(task.id);
    expect([undefined, "evidence-refuses"]).toContain(runs.at(-1).error?.code);
    if (world.git("rev-parse", "trunk") === before) return;
    log.push("  merged");
    const landed = world.git("diff", "--name-only", "--no-renames", before, "trunk").split("\n");
    expect(landed.filter((path) => !task.touched.has(path))).toEqual([]);
    expect(shown.changes.map(({ path }) => path).filter((path) => !task.touched.has(path))).toEqual([]);
    expect(inHistory(repository, "trunk").filter((mark) => purged.has(mark))).toEqual([]);
    world.git("submodule", "update", "--no-fetch");
    expect([world.git("status", "--short"), passesFresh(repository, "trunk")]).toEqual(["", true]);
  }
  function passesFresh(folder: string, tree: string) {
    const fresh = join(world.root, "fresh");
    rmSync(fresh, { recursive: true, force: true });
    const unpack = 'mkdir -p "$2" && git archive "$1" | tar -x -C "$2"';
    spawnSync("sh", ["-c", unpack, "sh", tree, fresh], { cwd: folder });
    const link = hasSubmodule && git(folder, "rev-parse", `${tree}:sub`);
    if (link) spawnSync("sh", ["-c", unpack, "sh", link, join(fresh, "sub")], { cwd: join(folder, "sub") });
    return passesIn(fresh);
  }

  const steps: Record<string, (task: Known) => unknown> = {
    agent(task) {
      const prompt = edit(task);
      log.push(`  ${prompt}`);
      return belay.send(task.id, prompt, { newSession: true });
    },
    hand: (task) => byHand(task, edit(task)),
    takeIn: (task) =>
      byHand(task, pick(["git rebase trunk || git rebase --abort", "git merge --no-edit trunk || git merge --abort"])),
    resolve: (task) => byHand(task, "sed -i '/^[<=>]\\{7\\}/d' *.txt */*.txt *.log; git add -u"),
    target: moveTarget,
    again: moveTarget,
    forcePush,
    update: (task) => replacing(task, () => belay.update(task.id)),
    async rewind(task) {
      const runs = (await belay.task(task.id)).runs.filter(({ tree }) => tree);
      await replacing(task, () => belay.rewind(task.id, pick(["undo", ...runs.map(({ id }) => id)])));
    },
    async fork(task) {
      const { id, worktree, tree } = await belay.fork(task.id, undefined, { newSession: true });
      expect(tree).toBe((await belay.task(task.id)).tree);
      tasks.push({ id, worktree, touched: new Set(task.touched), owed: new Set() });
    },
    merge,
    mergeAgain: merge,
    remove: (task) => replacing(task, () => belay.remove(task.id)),
    async gc() {
      for (const task of tasks.filter(({ gone }) => !gone)) await replacing(task, async () => {});
      await belay.gc();
    },
  };

  async function checkPromises(task: Known) {
    task.gone = !existsSync(task.worktree);
    const found = new Set([...onDisk(task.worktree), ...onDisk(`${task.worktree}-kept`)]);
    const repositories = hasSubmodule ? [repository, join(repository, "sub")] : [repository];
    if (task.gone) for (const mark of repositories.flatMap((folder) => inHistory(folder, "--all"))) found.add(mark);
    else {
      const { tree, checks, warnings } = await belay.wait(task.id);
      expect(tree, warnings.join()).not.toBeNull();
      const trees = runsOf(store, task.id).flatMap(({ checkpoint }) => checkpoint?.files ?? checkpoint?.tree ?? []);
      const links = hasSubmodule ? trees.map((one) => git(task.worktree, "rev-parse", `${one}:sub`)) : [];
      for (const mark of marksIn(attempt(task.worktree, "grep", "--text", "-h", "work-", ...trees, ...links)))
        found.add(mark);
      if (checks[0]?.status === "passed" && !checks[0].stale) expect(passesFresh(task.worktree, tree)).toBe(true);
    }
    expect([...task.owed].filter((mark) => !found.has(mark))).toEqual([]);
  }

  try {
    for (let n = 0; n < STEPS; n++) {
      const live = tasks.filter(({ gone }) => !gone);
      const name = live.length === 0 ? "start" : pick(Object.keys(steps));
      const task = pick(live);
      log.push(`${name} ${tasks.indexOf(task)}`);
      await (task ? steps[name](task) : start());
      for (const each of tasks) await checkPromises(each);
    }
    world.git("fsck", "--connectivity-only", "--no-dangling");
  } catch (cause) {
    throw new Error(`Sequence ${seed} failed after:\n${log.join("\n")}\n${cause.message}`, { cause });
  }
}
