// Runs the benchmarks that its arguments name, or all, and exits with 1 if a target is missed. See docs/performance.md.
import { cpus } from "node:os";

const ALL = [
  "clients",
  "agents",
  "load",
  "supervisor",
  "scale",
  "storage",
  "snapshot",
  "checkout",
  "looking",
  "warm",
  "merges",
  "board",
];

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : ALL) await import(`./${name}.mjs`);
