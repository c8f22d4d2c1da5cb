// The entry of the detached process that owns one run. `dispatch` starts it.
import { recordSupervisor } from "./runs/dispatch.ts";
import { localPort, readAssignment } from "./runs/local-port.ts";
import { outcomeOfError, STOPPED } from "./runs/outcome.ts";
import type { Assignment } from "./runs/port.ts";
import { supervise } from "./runs/supervise.ts";
import { Store } from "./store/store.ts";

const [home = "", taskId = "", id = "", generation] = process.argv.slice(2);
const claim = { id, taskId, generation: Number(generation) };

const halt = new AbortController();
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => halt.abort(STOPPED));

const store = await Store.open(home);
if (recordSupervisor(store, claim, process.pid)) {
  const port = localPort(store, claim);
  let assignment: Assignment | undefined;
  try {
    assignment = readAssignment(store, claim);
  } catch (error) {
    await port.settle(outcomeOfError(error, false), null);
  }
  if (assignment) await supervise(assignment, port, halt);
}
store.close();
process.exit();
