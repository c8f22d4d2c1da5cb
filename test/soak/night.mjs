// A scratch machine that runs a batch while its processes are killed.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Stage, signal } from "../campaign/stage.mjs";
import { openDatabase } from "../support/sqlite.mjs";
import { batchOf, FILES } from "./plan.mjs";

const AGENT = fileURLToPath(new URL("agent.mjs", import.meta.url));
const LOOK_MS = 250;
const LULL_MS = 2000;
const HANG_MS = 120_000;
const SCRIPTS = { supervisor: /supervisor\.cjs$/, watcher: /watcher\.js$/ };

export class Night extends Stage {
  /** Each is `{ victim, pids, at }`. */
  kills = [];
  /** When the batch was seen to end, each time. */
  ends = [];

  constructor(tasks) {
    super({});
    this.tasks = tasks;
    this.env = { PATH: this.env.PATH, HOME: this.disk, BELAY_HOME: this.home };
    const agent = (name) => ({ adapter: "acp-stdio", command: process.execPath, args: [AGENT, this.notes, name] });
    this.write({
      "belay/config.yaml": JSON.stringify({
        defaultRuntime: "first",
        runtimes: { first: agent("first"), second: agent("second") },
        sandbox: { mode: "off" },
        maxConcurrentRuns: 4,
        timeouts: { poll: "50ms" },
        notify: { command: ["sh", "-c", `cat >> "${this.notes}/told.log"`] },
      }),
      "night.yaml": JSON.stringify(batchOf(tasks)),
      "../notes/tasks.json": JSON.stringify(tasks),
      ...Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`repository/${name}`, text])),
    });
    this.commit("Begin the night");
    this.first = this.git("rev-parse", "HEAD");
  }

  noted(name) {
    const file = join(this.notes, `${name}.log`);
    return existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1).map(JSON.parse) : [];
  }

  /** Reads the store itself, since any command of Belay's would help the batch along. */
  #peek() {
    const db = openDatabase(this.home);
    try {
      db.exec("PRAGMA busy_timeout = 10000");
      return db.prepare("SELECT endedAt, (SELECT count(endedAt) FROM runs) AS runs FROM batches").get();
    } finally {
      db.close();
    }
  }

  /** Kills something after about every `runsPerKill` runs, so that a slow machine meets no more faults than a fast one. */
  async untilEnd(random, runsPerKill = Number.POSITIVE_INFINITY) {
    let due = runsPerKill * 2 * random();
    let progress = { runs: 0, at: Date.now() };
    let excused = this.kills.length;
    for (;;) {
      await sleep(LOOK_MS * 2 * Math.random());
      // Listing the processes is slow, so it waits for a lull.
      const isDead = Date.now() - progress.at > LULL_MS && this.processes().length === 0;
      const { endedAt, runs } = this.#peek();
      if (endedAt && endedAt !== this.ends.at(-1)) return this.ends.push(endedAt);
      if (runs > progress.runs) progress = { runs, at: Date.now() };
      assert(Date.now() - progress.at < HANG_MS, "the batch hangs");
      if (isDead) {
        assert(this.kills.length > excused, "the batch has no process, and none was killed");
        excused = this.kills.length;
        await this.belay(["list"]);
      } else if (runs >= due && this.#kill(random)) due = runs + runsPerKill * 2 * random();
    }
  }

  #kill(random) {
    const draw = random();
    const victim = draw < 0.12 ? "all" : draw < 0.3 ? "watcher" : "supervisor";
    const found = this.processes().filter(({ args }) => args.some((arg) => SCRIPTS[victim]?.test(arg)));
    const one = found[Math.floor(random() * found.length)];
    const pids = victim === "all" ? this.#freeze() : one ? [one.pid] : [];
    for (const pid of pids) signal(pid, "SIGKILL");
    return pids.length > 0 && this.kills.push({ victim, pids, at: Date.now() });
  }

  /** In a reboot no process sees another die. */
  #freeze() {
    const frozen = [];
    for (;;) {
      const more = this.processes().filter(({ pid }) => !frozen.includes(pid));
      if (more.length === 0) return frozen;
      for (const { pid } of more) signal(pid, "SIGSTOP");
      frozen.push(...more.map(({ pid }) => pid));
    }
  }
}
