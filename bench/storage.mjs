import { openDatabase } from "../test/support/sqlite.mjs";
import { benchAgent, report, watchPeaks, withMachines } from "./rig.mjs";

const TARGET = 2;
/** The agent's prompt, and the bytes in its answer that are new. */
const CASES = {
  "100,000 chunks of 20 bytes": ["text 100000 20", 100_000 * 20],
  "50,000 updates of 100 calls, each with all the output so far": ["repeat 100 500 80", 50_000 * 80],
  "100 diffs of one file of 5 MB": ["diffs 100 50000", 5_010_000],
  "1,000 chunks of 20 bytes, 50 a second": ["text 1000 20 20", 1000 * 20],
  "1,000 updates that add 80 bytes, 50 a second": ["repeat 2 500 80 20", 1000 * 80],
};

/** The file never shrinks. The pages that packing frees are the first that the next run fills. */
function bytesOf({ home }) {
  const db = openDatabase(home);
  const sql = `SELECT (page_count - freelist_count) * page_size AS used, freelist_count * page_size AS free
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  const bytes = db.prepare(sql).get();
  db.close();
  return bytes;
}

/** A supervisor packs the journal after its run has ended, so this waits for it to exit. */
async function bytesAfter(machine, prompt) {
  const { variables, peakOf } = watchPeaks(machine);
  Object.assign(machine.env, variables);
  machine.belay("run", prompt);
  await peakOf("supervisor.cjs");
  return bytesOf(machine);
}

const kilobytes = (bytes) => `${(bytes / 1000).toFixed(0)} kB`;

await withMachines(async (create) => {
  console.log("\nStored bytes against distinct content");
  for (const [n, [name, [prompt, distinct]]] of Object.entries(CASES).entries()) {
    const machine = create(`${n}`, benchAgent());
    const before = await bytesAfter(machine, "chunks 1");
    const { used, free } = await bytesAfter(machine, prompt);
    const grown = used - before.used;
    report(`${name}: ${kilobytes(grown)}, and ${kilobytes(free)} free for reuse, ratio`, grown / distinct, TARGET);
  }
});
