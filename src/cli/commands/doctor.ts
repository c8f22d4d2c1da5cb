import * as z from "zod";
import { readHomeSettings } from "../../config/home-settings.ts";
import { readRepositorySettings } from "../../config/repository-settings.ts";
import { during } from "../../diagnostics/progress.ts";
import type { Diagnosis } from "../../diagnostics/report.ts";
import { writeReport } from "../../diagnostics/report.ts";
import { gitLine } from "../../git/git.ts";
import { locateRepository, resolveBase } from "../../git/repository.ts";
import { findBrokenLink } from "../../model/chain.ts";
import type { Cluster } from "../../model/cluster.ts";
import { BelayError, type Health, toProblem } from "../../model/error.ts";
import type { RuntimeReport } from "../../model/runtime-report.ts";
import { count, safeLine } from "../../model/wording.ts";
import { option } from "../../operations/fields.ts";
import { chooseRuntime, knownRuntimes } from "../../runtimes/discovery.ts";
import { examineLeftovers } from "../../runtimes/leftovers.ts";
import { shortName } from "../../runtimes/registry.ts";
import { allEvents } from "../../store/events.ts";
import { defaultHome } from "../../store/home.ts";
import { forgetTrials } from "../../store/probes.ts";
import { Store } from "../../store/store.ts";
import { listTasks } from "../../store/tasks.ts";
import { examineSandbox } from "../../tasks/sandbox.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT, note, print } from "../output.ts";
import { indent, paint, withHint } from "../text.ts";
import { wordHint } from "../words.ts";

const VERIFIED_TASKS = 20;
const MIN_GIT = "2.38";

const ok = (message: string): Health => ({ status: "ok", message, hint: null });
const warning = (message: string, hint: string): Health => ({ status: "warning", message, hint });

export const doctor = command({
  summary: "Find what needs fixing",
  group: "Set up",
  examples: [
    { line: "belay doctor", does: "Check Git, the settings, recent journals, the sandbox and the agents" },
    { line: "belay doctor --report report.json", does: "Also write a file for a bug report" },
  ],
  json: "`{ok, findings}`",
  own: { report: option(z.string(), "file", "also write a file that is safe to attach to a bug report") },
  async action(_, flags) {
    const basics = [
      await examine("git", checkGit),
      await examine("store", checkStore),
      await examine("settings", checkSettings),
    ];
    const usable = basics.slice(1).every(({ status }) => status === "ok");
    const findings = [
      ...basics,
      await examine("repository", checkRepository),
      ...(usable ? [await examine("sandbox", checkSandbox), ...(await checkTasks()), ...(await checkAgents())] : []),
    ];
    const healthy = findings.every(({ status }) => status !== "problem");
    await print(flags, { ok: healthy, findings }, () => renderFindings(findings));
    if (flags.report !== undefined) {
      writeReport(flags.report, defaultHome(), findings);
      note(`Wrote ${safeLine(flags.report)}. It has no prompt, setting, message or path of yours.`);
    }
    return healthy ? EXIT.done : EXIT.failed;
  },
});

async function examine(name: string, check: () => Promise<Omit<Diagnosis, "name">>): Promise<Diagnosis> {
  try {
    return { name, ...(await during(`Checking ${name}`, check, { atOnce: true })) };
  } catch (error) {
    const problem = toProblem(error);
    return {
      name,
      status: "problem",
      code: problem.code,
      message: problem.message,
      hint:
        problem.code === "unexpected" ? "`belay doctor --report FILE` writes a report for a bug." : wordHint(problem),
    };
  }
}

async function checkGit(): Promise<Omit<Diagnosis, "name">> {
  const version = (await gitLine({ path: "/" }, ["version"])).replace("git version ", "");
  if (version.localeCompare(MIN_GIT, "en", { numeric: true }) >= 0) return { ...ok(version), version };
  throw new BelayError("git-too-old", `Git ${version} is too old.`, `install Git ${MIN_GIT} or later.`);
}

async function checkStore(): Promise<Health> {
  const store = await Store.open(defaultHome());
  const damage = store.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
  if (damage !== "ok")
    throw new BelayError("store-damaged", `SQLite reports: ${damage}`, `restore ${store.home} from a backup.`);
  const tasks = listTasks(store, VERIFIED_TASKS);
  for (const { id } of tasks) {
    const event = findBrokenLink(allEvents(store, id));
    if (!event) continue;
    const message = `The journal of task ${id} was altered at event ${event.sequence} of run ${event.runId}.`;
    throw new BelayError("journal-altered", message, "do not rely on that task's record.");
  }
  return ok(
    `${store.home} is intact${tasks.length > 0 ? `, and the journal verifies for ${tasks.length < VERIFIED_TASKS ? "every task" : `the newest ${VERIFIED_TASKS} tasks`}` : ""}`,
  );
}

async function checkSettings(): Promise<Health> {
  const settings = readHomeSettings(defaultHome());
  // Asking for the default also proves that every configured runtime is complete.
  if (settings.defaultRuntime !== undefined) chooseRuntime(settings);
  else knownRuntimes(settings);
  return ok(settings.file);
}

async function checkRepository(): Promise<Health> {
  const location = await locateRepository(process.cwd()).catch((error: unknown) => {
    if (toProblem(error).code !== "not-a-repository") throw error;
  });
  if (!location) return warning("This folder is not in a Git repository.", "run Belay inside one.");
  await resolveBase(location);
  const { path } = location.repository;
  const checks = Object.keys(readRepositorySettings(path).checks);
  return checks.length > 0
    ? ok(`${path}, with checks: ${checks.join(", ")}`)
    : warning(`${path} has no checks.`, "`belay init` proposes some.");
}

async function checkSandbox(): Promise<Health> {
  const store = await Store.open(defaultHome());
  forgetTrials(store);
  return examineSandbox(store);
}

/** Says nothing if every task can be read. */
async function checkTasks(): Promise<Diagnosis[]> {
  const broken = (await (await connect()).call("list", {})).filter(
    ({ worktree, tree }) => worktree !== null && tree === null,
  );
  const message = broken.map(({ id, warnings }) => `${id}: ${warnings.at(-1)}`).join("\n");
  return broken.length > 0
    ? [{ name: "tasks", ...warning(message, "`belay rm` removes a task, and keeps its files.") }]
    : [];
}

async function checkAgents(): Promise<Diagnosis[]> {
  const belay = await connect();
  const [reports, cluster] = await Promise.all([belay.call("runtimes", {}), belay.call("workers", {})]);
  const remote = readHomeSettings(defaultHome()).cluster.temporal ? checkCluster(cluster) : [];
  // One runtime that works, here or on a worker, is enough to use Belay.
  const usable =
    reports.some(({ status }) => status === "ready") || cluster.workers.some(({ state }) => state === "online");
  const leftover = examineLeftovers();
  return [
    ...checkRuntimes(reports, usable ? "warning" : "problem"),
    ...(leftover ? [{ name: "leftovers", ...leftover }] : []),
    ...remote,
  ];
}

function checkCluster({ problem, workers, queue }: Cluster): Diagnosis[] {
  const present = workers.filter(({ state }) => state !== "revoked");
  const described = present.map(
    ({ name, state, running, concurrency, runtimes }) =>
      `${name} is ${state}, with ${running.length} of ${count(concurrency, "run")}: ${runtimes.map(shortName).join(", ")}`,
  );
  const reasons = [...new Set(queue.map(({ waiting }) => waiting))].join("\n");
  return [
    { name: "temporal", ...(problem ? warning(problem.message, problem.hint) : ok("the board is connected")) },
    {
      name: "workers",
      ...(present.some(({ state }) => state === "online")
        ? ok(described.join("\n"))
        : warning(described.join("\n") || "None has joined.", "start one with `belay worker`.")),
    },
    {
      name: "queue",
      ...(reasons
        ? warning(`${count(queue.length, "run")} waiting\n${reasons}`, "`belay workers` lists them.")
        : ok("empty")),
    },
  ];
}

function checkRuntimes(reports: RuntimeReport[], status: Health["status"]): Diagnosis[] {
  return reports.map(({ name, tier, executable, manifest, problem }) =>
    problem
      ? { name, status, code: problem.code, message: problem.message, hint: wordHint(problem) }
      : {
          name,
          version: manifest?.agent?.version,
          ...ok(
            [
              `ready: ${manifest?.agent?.version ?? "no version"}, ${tier}, at ${executable}`,
              ...(manifest?.drift ?? []),
            ].join("\n"),
          ),
        },
  );
}

/** Agents that are not installed come last, since most people need none of them. */
function renderFindings(findings: Diagnosis[]): string {
  const others = findings.filter(({ code, status }) => code === "runtime-missing" && status === "warning");
  const lines = findings.filter((finding) => !others.includes(finding)).map(renderDiagnosis);
  const heading = others.length > 0 ? ["\nOther agents, if you want them:"] : [];
  return [...lines, ...heading, ...others.map(renderDiagnosis)].join("\n");
}

function renderDiagnosis({ name, status, message, hint }: Diagnosis): string {
  const mark = { ok: paint("green", "✓"), warning: paint("yellow", "!"), problem: paint("red", "✗") }[status];
  return `${mark} ${name.padEnd(10)}  ${indent(withHint({ message, hint }), " ".repeat(14)).trimStart()}`;
}
