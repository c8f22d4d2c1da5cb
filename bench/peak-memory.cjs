// Preloaded into each Node process. A supervisor is detached, so no parent could report its peak.
const { appendFileSync } = require("node:fs");

process.on("exit", () =>
  appendFileSync(process.env.PEAK_MEMORY_FILE, `${process.resourceUsage().maxRSS} ${process.argv[1]}\n`),
);
