// Loaded into each of Belay's processes, which have no hooks of their own for this. It names the durable steps that each
// kind of process takes while the trap is set, and freezes the process just before or after the chosen one.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { basename, join } = require("node:path");
const { DatabaseSync } = require("#sqlite");
require("../support/preload-supervisors.cjs");

const { CAMPAIGN_FOLDER: folder, CAMPAIGN_ACTS: acts, CAMPAIGN_BREAKS: breaks } = process.env;
const [, entry = "", command] = process.argv;
const ROLES = {
  "supervisor.cjs": "supervisor",
  "remote-supervisor.cjs": "supervisor",
  "cli.cjs": command === "board" ? "board" : acts && "cli",
};
const role = ROLES[basename(entry)];
const PLUMBING = ["writer", "exec", "transact", "write", "commit"];
const WRITES = /^(update-ref|symbolic-ref|read-tree|merge|fetch|push|unpack-objects|index-pack)$/;

/** Returns what to call once the step is done. Steps of the same name are told apart by `nth`. */
function step(name) {
  const set = join(folder, "trap");
  const trap = role && fs.existsSync(set) && JSON.parse(fs.readFileSync(set, "utf8"));
  if (!trap) return () => {};
  const steps = join(folder, "steps");
  // Counted in the file, so that a second supervisor goes on from the first one's number.
  const line = `${role} ${name}`;
  const earlier = fs.readFileSync(steps, "utf8").split("\n");
  const nth = earlier.filter((each) => each === line).length + 1;
  fs.appendFileSync(steps, `${line}\n`);
  const isChosen = trap.role === role && trap.step === name && (trap.nth ?? 1) === nth;
  const pass = (side) => {
    if (!isChosen || trap.side !== side || fs.existsSync(join(folder, "caught"))) return;
    fs.writeFileSync(join(folder, "caught"), String(process.pid));
    process.kill(process.pid, "SIGSTOP");
  };
  pass("before");
  return () => pass("after");
}

/** The function that asked the store for a transaction, without the number that the bundler may have added. */
function writer() {
  const names = [...new Error().stack.matchAll(/^ +at (?:async |new )?(?:\S+\.)?#?(\w+?)\d* \(/gm)];
  return names.map(([, name]) => name).find((name) => !PLUMBING.includes(name));
}

/** A step is a transaction that writes, also inside another. */
class TrappedDatabase extends DatabaseSync {
  #open = [];

  exec(sql) {
    if (/^(BEGIN|SAVEPOINT)/.test(sql))
      this.#open.push(sql.endsWith("IMMEDIATE") ? step(`store:${writer()}`) : undefined);
    super.exec(sql);
    if (/^(COMMIT|RELEASE)/.test(sql)) this.#open.pop()?.();
    if (sql.startsWith("ROLLBACK")) this.#open.pop();
  }
}
// The binding's own methods and exports are read-only.
require.cache[require.resolve("#sqlite")].exports = { DatabaseSync: TrappedDatabase };

const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  const verb = program === "git" && args.find((arg) => WRITES.test(arg));
  const script = args.find((arg) => /\.[cm]js$/.test(arg));
  const done = program === "git" ? verb && step(`git:${verb}`) : step(`start:${basename(script ?? program)}`);
  const child = spawn(program, args, options);
  if (done) child.once(program === "git" ? "exit" : "spawn", done);
  if (breaks === "prompt-twice" && child.stdin) {
    const write = child.stdin.write.bind(child.stdin);
    child.stdin.write = (text) => write(String(text).includes('"session/prompt"') ? text + text : text);
  }
  return child;
};
syncBuiltinESMExports();

if (basename(entry) === "remote-supervisor.cjs") {
  const { fetch } = globalThis;
  globalThis.fetch = async (url, init) => {
    const done = url.endsWith("/commands") ? () => {} : step(`board:${basename(url)}`);
    const response = await fetch(url, init);
    done();
    return response;
  };
}

// Faults in Belay itself, which the campaign must notice.
if (breaks === "request-left") {
  Object.defineProperty(TrappedDatabase.prototype, "prepare", {
    value(sql, options) {
      const statement = DatabaseSync.prototype.prepare.call(this, sql, options);
      if (!sql.startsWith("UPDATE requests")) return statement;
      const run = (...args) => (JSON.stringify(args).includes("cancelled") ? { changes: 0 } : statement.run(...args));
      return { run, columns: () => [] };
    },
  });
}
if (breaks === "process-left") {
  const { readFileSync } = fs;
  fs.readFileSync = (path, ...rest) => (/^\/proc\/\d+\/environ$/.test(path) ? "" : readFileSync(path, ...rest));
  syncBuiltinESMExports();
}
