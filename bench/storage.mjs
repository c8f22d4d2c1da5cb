import { openDatabase } from "../test/support/sqlite.mjs";
import { benchAgent, report, withMachines } from "./rig.mjs";

const TARGET = 2;
/** The agent's prompt, and the bytes in its answer that are new. */
const CASES = {
  "100,000 chunks of 20 bytes": ["text 100000 20", 100_000 * 20],
  "50,000 updates of 100 calls, each with all the output so far": ["repeat 100 500 80", 50_000 * 80],
  "100 diffs of one file of 5 MB": ["diffs 100 50000", 5_010_000],
  "1,000 chunks of 20 bytes, 50 a second": ["text 1000 20 20", 1000 * 20],
  "1,000 updates that add 80 bytes, 50 a second": ["repeat 2 500 80 20", 1000 * 80],
};

function bytesOf({ home }) {
  const db = openDatabase(home);
  const { bytes } = db.prepare("SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size").get();
  db.close();
  return bytes;
}

await withMachines((create) => {
  console.log("\nStored bytes against distinct content");
  for (const [n, [name, [prompt, distinct]]] of Object.entries(CASES).entries()) {
    const machine = create(`${n}`, benchAgent());
    machine.belay("run", "chunks 1");
    const before = bytesOf(machine);
    machine.belay("run", prompt);
    const grown = bytesOf(machine) - before;
    report(`${name}: ${(grown / 1000).toFixed(0)} kB, ratio`, grown / distinct, TARGET);
  }
});
