// One random sequence of what agents, people and a target do, with the three promises checked after each step.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { isRefusal } from "../../src/model/error.ts";
import type { Task } from "../../src/model/task.ts";
import { schedule } from "../../src/scheduler/scheduler.ts";
import { untilIdle as idle } from "../../src/scheduler/wait.ts";
import { runsOf } from "../../src/store/runs.ts";
import { Store } from "../../src/store/store.ts";
import { getTask } from "../../src/store/tasks.ts";
import { startRuns } from "../../src/tasks/enqueue.ts";
import { planFollowUp } from "../../src/tasks/follow-up.ts";
import { forkTask } from "../../src/tasks/fork.ts";
import { recheckTask } from "../../src/tasks/recheck.ts";
import { removeTask } from "../../src/tasks/remove.ts";
import { startTask } from "../../src/tasks/start.ts";
import { viewTask } from "../../src/tasks/view.ts";
import { startMerge } from "../../src/workflows/delivery/start.ts";
import { reclaim } from "../../src/workflows/gc.ts";
import { rewindTask, updateFromBase } from "../../src/workflows/restore.ts";
import { commitFiles, createRepository, filesUnder, git, writeFiles } from "./scratch.ts";
import { createShellWorld } from "./shell-world.ts";

const PATHS = ["a.txt", "b.txt", "src/c.txt", "lib/d.txt", "e.log", "f.bin"];
/** Passes if each file in `needs` names one that is there. */
const CHECK = 'for need in needs/*; do [ ! -e "$need" ] || [ -e "$(cat "$need")" ] || exit 1; done';
const actor = { kind: "person", name: "test" } as const;
const MARK = /(?:work|purged)-\d+-/g;

interface Known {
  id: string;
  worktree: string;
  /** The paths that anyone has written in it. */
  touched: Set<string>;
  /** The contents that it had when Belay replaced or removed its files. */
  owed: Set<string>;
  /** As it was after the last step. */
  shown?: Task;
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
  // Below the operations, each of which would look at the task once more.
  const untilIdle = (id: string) => schedule(store).then(() => idle(store, id));
  const record = ({ id }: Pick<Known, "id">) => getTask(store, id);
  const view = (task: Known) => viewTask(store, record(task), "listed");
  const check = (task: Known) => recheckTask(store, record(task), { actor }).then(() => untilIdle(task.id));
  onTestFinished(() => {
    store.close();
    vi.unstubAllEnvs();
  });
  const tasks: Known[] = [];
  const purged = new Set<string>();
  const passed = new Set<string>();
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
    const id = await startTask(store, { prompt, cwd: repository, checks: [CHECK], actor });
    tasks.push({ ...known, id, worktree: record({ id }).worktree.path });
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
    const kept = inHistory(repository, "trunk");
    for (const mark of dropped) if (!kept.includes(mark)) purged.add(mark);
    // Without its logs, only what Belay has seen tells whose commit that was.
    return Promise.all(tasks.map((task) => task.gone || check(task))).then(() => {
      world.git("reflog", "expire", "--expire=now", "--all");
      world.git("gc", "--quiet", "--prune=now");
    });
  }
  async function merge(task: Known) {
    const before = world.git("rev-parse", "trunk");
    if (task.shown.checks[0]?.stale !== false) {
      await check(task);
      task.shown = await view(task);
    }
    await refusable(startMerge(store, record(task), { squash: below(4) === 0, actor }));
    await untilIdle(task.id);
    expect([undefined, "evidence-refuses"]).toContain(runsOf(store, task.id).at(-1).outcome.error?.code);
    const after = world.git("rev-parse", "trunk");
    if (after === before) return;
    log.push("  merged");
    const landed = world.git("diff", "--name-only", "--no-renames", before, "trunk").split("\n");
    expect(landed.filter((path) => !task.touched.has(path))).toEqual([]);
    expect(task.shown.changes.map(({ path }) => path).filter((path) => !task.touched.has(path))).toEqual([]);
    expect(inHistory(repository, "trunk").filter((mark) => purged.has(mark))).toEqual([]);
    world.git("submodule", "update", "--no-fetch");
    expect(world.git("status", "--short")).toEqual("");
    expect(passesFresh(repository, after)).toEqual(true);
  }
  function passesFresh(folder: string, tree: string) {
    if (passed.has(tree)) return true;
    const fresh = join(world.root, "fresh");
    rmSync(fresh, { recursive: true, force: true });
    const unpack = 'mkdir -p "$2" && git archive "$1" | tar -x -C "$2"';
    spawnSync("sh", ["-c", unpack, "sh", tree, fresh], { cwd: folder });
    const link = hasSubmodule && git(folder, "rev-parse", `${tree}:sub`);
    if (link) spawnSync("sh", ["-c", unpack, "sh", link, join(fresh, "sub")], { cwd: join(folder, "sub") });
    return passesIn(fresh) && Boolean(passed.add(tree));
  }

  const steps: Record<string, (task: Known) => unknown> = {
    agent(task) {
      const prompt = edit(task);
      log.push(`  ${prompt}`);
      return planFollowUp(store, record(task), prompt, { newSession: true, actor }).then((plan) =>
        startRuns(store, plan),
      );
    },
    hand: (task) => byHand(task, edit(task)),
    takeIn: (task) =>
      byHand(task, pick(["git rebase trunk || git rebase --abort", "git merge --no-edit trunk || git merge --abort"])),
    resolve: (task) => byHand(task, "sed -i '/^[<=>]\\{7\\}/d' *.txt */*.txt *.log; git add -u"),
    target: moveTarget,
    again: moveTarget,
    forcePush,
    update: (task) => replacing(task, () => updateFromBase(store, record(task), undefined, actor)),
    async rewind(task) {
      const runs = runsOf(store, task.id).filter(({ checkpoint }) => checkpoint);
      await replacing(task, () => rewindTask(store, record(task), pick(["undo", ...runs.map(({ id }) => id)]), actor));
    },
    async fork(task) {
      const id = await forkTask(store, record(task), undefined, { newSession: true, actor });
      const fork = {
        id,
        worktree: record({ id }).worktree.path,
        touched: new Set(task.touched),
        owed: new Set<string>(),
      };
      expect((await view(fork)).tree).toBe(task.shown.tree);
      tasks.push(fork);
    },
    merge,
    mergeAgain: merge,
    remove: (task) => replacing(task, () => removeTask(store, record(task), actor)),
    async gc() {
      for (const task of tasks.filter(({ gone }) => !gone)) await replacing(task, async () => {});
      await reclaim(store, false, actor);
    },
  };

  function inCheckpoints({ id, worktree }: Known) {
    const trees = runsOf(store, id).flatMap(({ checkpoint }) => checkpoint?.files ?? checkpoint?.tree ?? []);
    const links = hasSubmodule ? git(worktree, "rev-parse", ...trees.map((tree) => `${tree}:sub`)).split("\n") : [];
    return marksIn(attempt(worktree, "grep", "--text", "-h", "work-", ...trees, ...links.filter(Boolean)));
  }
  async function checkPromises(task: Known) {
    await untilIdle(task.id);
    task.gone = !existsSync(task.worktree);
    // What is still in place is the person's own to overwrite.
    for (const mark of onDisk(task.worktree)) task.owed.delete(mark);
    const found = new Set(onDisk(`${task.worktree}-kept`));
    const repositories = hasSubmodule ? [repository, join(repository, "sub")] : [repository];
    if (task.gone) for (const mark of repositories.flatMap((folder) => inHistory(folder, "--all"))) found.add(mark);
    else {
      task.shown = await view(task);
      const { tree, checks, warnings } = task.shown;
      expect(tree, warnings.join()).not.toBeNull();
      if (task.owed.size > 0) for (const mark of inCheckpoints(task)) found.add(mark);
      if (checks[0]?.status === "passed" && !checks[0].stale) expect(passesFresh(task.worktree, tree)).toBe(true);
    }
    expect([...task.owed].filter((mark) => !found.has(mark))).toEqual([]);
  }

  try {
    // Most have 3 to 5 steps, and one in four has 8 to 10.
    for (let left = 3 + below(3) + (below(4) === 0 ? 5 : 0); left > 0; left--) {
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
