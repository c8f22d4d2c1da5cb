// One scratch machine, or a board and a worker, on which a scene is played and a fault is dealt.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { CLI } from "../../bench/rig.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

function readProc(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

export const stateOf = (pid) => readProc(pid, "stat").split(") ").at(-1)[0];

export function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export class Stage {
  /** The trap and the agent's notes are here. All that Belay writes is on `disk`. */
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "belay-campaign-")));
  disk = join(this.folder, "disk");
  notes = join(this.folder, "notes");
  home = join(this.disk, "belay");
  repository = join(this.disk, "repository");
  /** What Belay has acknowledged, and how often the person has sent each prompt. */
  told = { prompts: [], decisions: [] };
  sent = {};
  #small;

  constructor({ confined, small, temporal, lease, breaks = "" }) {
    this.#small = small;
    for (const path of [this.disk, this.notes]) fs.mkdirSync(path);
    if (small) execFileSync("mount", ["-t", "tmpfs", "-o", "size=16m", "campaign", this.disk]);
    this.temporal = temporal;
    this.env = {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      HOME: this.disk,
      BELAY_HOME: this.home,
      NODE_OPTIONS: `--require "${here("trap.cjs")}"`,
      CAMPAIGN_FOLDER: this.folder,
      CAMPAIGN_BREAKS: breaks,
    };
    const agent = {
      adapter: "acp-stdio",
      command: process.execPath,
      args: [here("agent.mjs"), this.notes],
      statePaths: [this.notes],
    };
    const settings = JSON.stringify({
      defaultRuntime: "agent",
      runtimes: { agent },
      approvals: "ask",
      sandbox: { mode: confined ? "required" : "off", readPaths: [here("../..")] },
      cluster: { temporal, lease },
    });
    this.write({
      "belay/config.yaml": settings,
      "worker/config.yaml": settings,
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[core]\nlogAllRefUpdates = always\n",
      "repository/.gitignore": "installed\n",
      "repository/.belay/config.yaml": JSON.stringify({
        setup: "touch installed",
        // It leaves a process behind, as a test's server may.
        checks: { present: "setsid sleep 600 >/dev/null 2>&1 & ls installed *.txt" },
      }),
    });
    this.git("init", "--initial-branch=trunk", "--template=");
    this.commit("Start");
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(this.disk, name)), { recursive: true });
      fs.writeFileSync(join(this.disk, name), content);
    }
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.repository, env: this.env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  commit(message) {
    this.git("add", ".");
    this.git("commit", "--message", message);
  }

  start(args, env) {
    const options = { cwd: this.repository, env: { ...this.env, ...env }, stdio: ["ignore", "pipe", "ignore"] };
    return spawn(process.execPath, [CLI, ...args, "--json"], options);
  }

  /** The command's JSON, or nothing if it was killed first. */
  async belay(args, env, onStart) {
    const child = this.start(args, env);
    onStart?.(child.pid);
    const [output] = await Promise.all([text(child.stdout), once(child, "close")]);
    return output.endsWith("\n") ? JSON.parse(output) : undefined;
  }

  /** Starts the board, or starts it again where it was. */
  async startBoard() {
    const child = this.start(["board", "--no-open", "--port", this.board?.url.port ?? "0"]);
    this.board = { pid: child.pid, url: new URL(JSON.parse((await once(child.stdout, "data"))[0]).url) };
  }

  async startWorker() {
    this.token ??= (await this.belay(["worker", "token"])).token;
    const env = { BELAY_HOME: join(this.disk, "worker"), BELAY_WORKER_TOKEN: this.token };
    const child = this.start(["worker", "--board", this.board.url.origin], env);
    await once(child.stdout, "data");
    this.worker = child.pid;
  }

  /** A request as the board's page makes it: if the board goes away, it is made again under the same key. */
  async api(path, input, whenBack) {
    const { origin, hash } = this.board.url;
    const headers = { authorization: `Bearer ${hash.replace("#token=", "")}`, "idempotency-key": randomUUID() };
    const post = async () =>
      (await fetch(`${origin}/api${path}`, { method: "POST", headers, body: JSON.stringify(input) })).json();
    return post().catch(() => whenBack().then(post));
  }

  /** Every process that this stage started, directly or not. They all have its HOME. */
  processes() {
    return fs
      .readdirSync("/proc")
      .filter((pid) => /^\d+$/.test(pid) && readProc(pid, "environ").split("\0").includes(`HOME=${this.disk}`))
      .map((pid) => ({ pid: Number(pid), args: readProc(pid, "cmdline").split("\0") }));
  }

  heard() {
    const file = join(this.notes, "heard.log");
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8").trim().split("\n") : [];
  }

  fillDisk() {
    this.wasFull = true;
    try {
      fs.writeFileSync(join(this.disk, "filler"), Buffer.alloc(2 ** 24));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }

  freeDisk() {
    fs.rmSync(join(this.disk, "filler"), { force: true });
  }

  strike() {
    for (let left = this.processes(); left.length > 0; left = this.processes())
      for (const { pid } of left) signal(pid, "SIGKILL");
  }

  remove() {
    if (this.#small) execFileSync("umount", ["--lazy", this.disk]);
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
