import { isAbsolute } from "node:path";
import { findPaths, findUrls } from "./arguments.ts";
import { Budget } from "./budget.ts";
import { objectToUrl } from "./network.ts";
import type { Boundary } from "./paths.ts";
import { objectToPath, type PathUse } from "./paths.ts";
import { OUTWARD, objectToAssignment, objectToProgram, UNCLEAR } from "./programs.ts";
import { flattenScript, type Step } from "./shell.ts";
import { expandTilde } from "./words.ts";

/** What a permission request would touch. */
export interface Reach {
  command: string | null;
  /** Where the agent says the command runs; null means the worktree. */
  cwd: string | null;
  paths: string[];
  urls: string[];
}

/** Each gives an objection or null, at the cost of the request's budget. */
interface Judge {
  path(use: PathUse, cwd: string): string | null;
  url(url: string): string | null;
}

const MAX_COMMAND_BYTES = 64 * 1024;

/**
 * Why only a person may allow this, as a clause such as "it pushes to a remote", or null. Never throws.
 * Best effort: it reads what a request says, and cannot see what a program goes on to do.
 */
export function findObjection(reach: Reach, boundary: Boundary): string | null {
  try {
    for (const objection of judgeReach(reach, boundary)) if (objection !== null) return objection;
    return null;
  } catch {
    // What cannot be read is put to a person.
    return UNCLEAR;
  }
}

/** The same, for what a sandbox would not contain. */
export function findWayOut({ command }: Reach, { home, worktree }: Boundary): string | null {
  if (command === null || Buffer.byteLength(command) > MAX_COMMAND_BYTES) return null;
  try {
    const steps = flattenScript(command, { home, cwd: worktree, budget: new Budget() });
    const objections = steps.map((step) => (step.type === "run" ? objectToProgram(step.program, step.args) : null));
    return objections.find((objection) => OUTWARD.includes(objection ?? "")) ?? null;
  } catch {
    // The sandbox still contains a command that cannot be read.
    return null;
  }
}

function* judgeReach({ command, cwd: claimed, paths, urls }: Reach, boundary: Boundary): Generator<string | null> {
  const { worktree, home } = boundary;
  const budget = new Budget();
  const judge: Judge = {
    path: (use, from) => objectToPath({ ...use, path: budget.spend(use.path) }, budget.spend(from), boundary),
    url: (url) => objectToUrl(budget.spend(url), boundary.allowHosts),
  };
  const folder = expandTilde(claimed ?? worktree, home);
  yield judge.path({ path: folder, writes: false }, worktree);
  const cwd = isAbsolute(folder) ? folder : `${worktree}/${folder}`;
  // A request does not say what it does to its paths, so each counts as a write.
  for (const path of [...paths, ...urls.filter((url) => /^file:/i.test(url))]) {
    yield judge.path({ path: expandTilde(path, home), writes: true }, cwd);
  }
  for (const url of urls) if (!/^file:/i.test(url)) yield judge.url(url);
  if (command === null) return;
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) yield "the command is longer than 64 KiB";
  else for (const step of flattenScript(command, { home, cwd, budget })) yield* judgeStep(step, judge);
}

function* judgeStep(step: Step, judge: Judge): Generator<string | null> {
  if (step.type === "assign") yield objectToAssignment(step.name);
  else if (step.type === "open") yield judge.path(step, step.cwd);
  else {
    const { program, args, cwd } = step;
    yield objectToProgram(program, args);
    // The parser sees `export A=1` as an assignment, but not `export "A=1"`.
    if (program === "export") yield* args.map(objectToAssignment);
    for (const use of findPaths(program, args)) yield judge.path(use, cwd);
    for (const url of findUrls(program, args)) yield judge.url(url);
  }
}
