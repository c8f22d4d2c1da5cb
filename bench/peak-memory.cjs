// Preloaded into each Node process. A supervisor is detached, so no parent could report its peak.
const { appendFileSync, readFileSync } = require("node:fs");
require("../test/support/preload-supervisors.cjs");

process.on("exit", () => {
  // Not `maxRSS`, which counts the parent's memory at the time of the fork.
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
  appendFileSync(process.env.PEAK_MEMORY_FILE, `${kilobytes} ${process.argv[1]}\n`);
});
