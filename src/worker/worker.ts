import { join } from "node:path";
import { type Hello, queues, type Welcome } from "../cluster/protocol.ts";
import { linkTo, loadSdk, unreachable } from "../cluster/temporal.ts";
import { readHomeSettings } from "../config/home-settings.ts";
import { ignore } from "../diagnostics/log.ts";
import { during } from "../diagnostics/progress.ts";
import type { Offer } from "../model/cluster.ts";
import { BelayError } from "../model/error.ts";
import { endpointOf } from "../model/sandbox.ts";
import { VERSION } from "../model/version.ts";
import { aborted } from "../process/time.ts";
import { shortName } from "../runtimes/registry.ts";
import { identityOf } from "../store/identity.ts";
import { exclusively } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { reportRuntimes } from "../tasks/readiness.ts";
import { examineSandbox } from "../tasks/sandbox.ts";
import { createActivities } from "./activity.ts";
import { type Credentials, greet } from "./board-client.ts";
import { Places } from "./places.ts";
import { stayPresent } from "./presence.ts";
import { openRunOf } from "./result.ts";
import { finishLeftRun, type Membership } from "./run.ts";
import { sharedSlots } from "./slots.ts";

const HELLO_MS = 5000;
/** Long enough for a worker that was just killed to be gone. */
const LOCK_MS = 1000;

export interface WorkerOptions extends Omit<Credentials, "worker"> {
  temporal: string;
  name: string;
  concurrency: number;
  /** Once it aborts no run is taken, and the worker returns when its last has ended. */
  drain: AbortSignal;
  onReady(worker: { id: string; name: string; runtimes: string[]; concurrency: number }): void;
  log(line: string): void;
}

/** Takes runs until it has drained. Rejects if the board turns it away. */
export async function runWorker(store: Store, options: WorkerOptions): Promise<void> {
  let locked = false;
  const work = (): Promise<void> => {
    locked = true;
    return serve(store, options);
  };
  await exclusively(join(store.home, "worker-lock"), work, AbortSignal.timeout(LOCK_MS)).catch((error: unknown) => {
    if (locked) throw error;
    const hint = "raise that one's concurrency, or give this one a BELAY_HOME of its own.";
    throw new BelayError("worker-running", `A worker already runs in ${store.home}.`, hint);
  });
}

async function serve(store: Store, options: WorkerOptions): Promise<void> {
  const { url, token, temporal, name, concurrency, drain, log } = options;
  const sdk = loadSdk().worker;
  const link = linkTo(readHomeSettings(store.home), temporal);
  const credentials = { url, token, worker: await identityOf(store.home) };
  // Before the agents are tried, which takes a while, so that a wrong address or token shows at once.
  const hello: Hello = { version: VERSION, name, concurrency, said: "offline", offers: [], confines: false, kept: [] };
  const welcome = await during("Joining the board", () => greet(credentials, hello));
  const connection = await during("Connecting to Temporal", () => sdk.NativeConnection.connect(link)).catch(
    (cause: unknown) => Promise.reject(unreachable(link, cause)),
  );
  const { board, leaseMs, namespace } = welcome;
  const ports = [...endpointOf(url), temporal].map((address) => Number(address.split(":").at(-1)));
  const membership = { credentials, board, leaseMs, ports };
  const places = new Places(store.home, board);
  const [offers, sandbox] = await Promise.all([
    findOffers(store, log),
    examineSandbox(store),
    finishLeftRuns(places, membership),
  ]);

  const shared = {
    connection,
    namespace,
    identity: credentials.worker,
    activities: createActivities({ home: store.home, membership, concurrency, log }),
    tuner: { ...UNUSED_SLOTS, activityTaskSlotSupplier: sharedSlots(concurrency) },
    activityTaskPollerBehavior: { type: "simple-maximum", maximum: 1 },
    // The default would hold heartbeats back for most of the lease, and leave a partition only the rest.
    maxHeartbeatThrottleInterval: 200,
    shutdownGraceTime: "20 days",
  } as const;
  const names = [
    queues.worker(board, credentials.worker),
    ...offers.map(({ runtime }) => queues.runtime(board, runtime)),
  ];
  const pollers = await Promise.all(names.map((taskQueue) => sdk.Worker.create({ ...shared, taskQueue }))).catch(
    (cause: unknown) => Promise.reject(unreachable(link, cause)),
  );
  const say = (said: Hello["said"], kept: string[] = []): Promise<Welcome> =>
    greet(credentials, { ...hello, offers, confines: sandbox.status === "ok", said, kept });
  await say("online");
  options.onReady({
    id: credentials.worker,
    name: welcome.name,
    runtimes: offers.map(({ runtime }) => runtime),
    concurrency,
  });

  const drained = Promise.all(pollers.map((poller) => poller.run())).catch((cause: unknown) =>
    Promise.reject(unreachable(link, cause)),
  );
  void aborted(drain).then(() => {
    for (const poller of pollers) poller.shutdown();
  });
  const over = new AbortController();
  const present = stayPresent({ say, places, drain, log, over: over.signal, everyMs: Math.min(HELLO_MS, leaseMs / 4) });
  await Promise.race([drained, present]).finally(() => over.abort());
  await present;
  await say("offline").catch(ignore("the board notices when the lease ends"));
}

/** It runs no workflows, but Temporal wants a limit for each kind of task. */
const one = { type: "fixed-size", numSlots: 2 } as const;
const UNUSED_SLOTS = { workflowTaskSlotSupplier: one, localActivityTaskSlotSupplier: one, nexusTaskSlotSupplier: one };

async function findOffers(store: Store, log: WorkerOptions["log"]): Promise<Offer[]> {
  const reports = await reportRuntimes(store);
  for (const { id, status, problem } of reports)
    if (problem && status !== "missing") log(`${shortName(id)} is not offered: ${problem.message}`);
  const offers = reports.flatMap(({ manifest }) =>
    manifest
      ? { runtime: manifest.runtime, operations: manifest.operations, capabilityDigest: manifest.capabilityDigest }
      : [],
  );
  if (offers.length > 0) return offers;
  throw new BelayError("runtime-required", "No agent is ready on this machine.", "`belay doctor` says what to fix.");
}

/** Those that an earlier worker in this home left, if their supervisors died with it. */
async function finishLeftRuns(places: Places, membership: Membership): Promise<void> {
  const left = places.tasks().filter((taskId) => openRunOf(places, taskId));
  const finish = (taskId: string): Promise<void> =>
    places.locked(taskId, () => finishLeftRun(places, membership, taskId), AbortSignal.timeout(LOCK_MS));
  // One that fails stays open, and is tried again before its task's next run.
  await Promise.allSettled(left.map(finish));
}
