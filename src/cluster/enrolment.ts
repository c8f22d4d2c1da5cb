import { BelayError } from "../model/error.ts";
import { VERSION } from "../model/version.ts";
import type { Store } from "../store/store.ts";
import { findTask } from "../store/tasks.ts";
import { allWorkers, findWorker, saveWorker } from "../store/workers.ts";
import type { Coordinator } from "./coordinator.ts";
import type { WorkerIdentity } from "./lease.ts";
import type { Hello, Welcome } from "./protocol.ts";

/** Records that a worker is there, and what it offers. */
export function welcome({ store, settings, board }: Coordinator, caller: WorkerIdentity, hello: Hello): Welcome {
  const { version, said, offers, concurrency, confines, kept } = hello;
  const { namespace, lease: leaseMs } = settings.cluster;
  if (version !== VERSION) {
    const message = `The board runs Belay ${VERSION}, and this worker runs ${version}.`;
    throw new BelayError("version-mismatch", message, "install the same version on both.");
  }
  return store.write(() => {
    const known = findWorker(store, caller.worker);
    // A worker keeps its sessions under a new token, but no token can take over a worker from one that is in force.
    if (known && !known.revoked && known.token !== caller.token) {
      const hint = `to replace its token, first run \`belay worker revoke ${known.token}\` on the board's machine.`;
      throw new BelayError("forbidden", "This worker has another token.", hint);
    }
    const name = known?.name ?? unusedName(store, hello.name);
    saveWorker(store, {
      id: caller.worker,
      token: caller.token,
      name,
      said,
      offers,
      concurrency,
      confines: confines ? 1 : 0,
      seenAt: new Date().toISOString(),
      expiresAt: new Date(Date.now() + leaseMs).toISOString(),
    });
    return { board, namespace, leaseMs, name, finished: kept.filter((id) => findTask(store, id)?.archived !== 0) };
  });
}

/** Evidence names a worker, so no two share a name and none changes its own. */
function unusedName(store: Store, wanted: string): string {
  const taken = new Set(allWorkers(store).map(({ name }) => name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return name;
}
