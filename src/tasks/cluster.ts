import { readHomeSettings } from "../config/home-settings.ts";
import type { Cluster } from "../model/cluster.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { whyNoDispatch, whyWaiting } from "../runs/placement.ts";
import { dueRemoteRuns, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { validTokens } from "../store/tokens.ts";
import { allWorkers, stateOf } from "../store/workers.ts";

/** Why no remote run can start now, if none can. */
function whyNoCluster(store: Store): BelayError | undefined {
  const problem = whyNoDispatch(store);
  if (problem?.code !== "no-board") return problem;
  const { cluster, file } = readHomeSettings(store.home);
  if (cluster.temporal) return problem;
  const hint = `run \`temporal server start-dev\`, put \`cluster: { temporal: "localhost:7233" }\` in ${file}, and start \`belay board\`.`;
  return new BelayError("no-cluster", "Remote runs need Temporal, and none is set.", hint);
}

export function requireCluster(store: Store): void {
  const problem = whyNoCluster(store);
  if (problem) throw problem;
}

export function viewCluster(store: Store): Cluster {
  return store.read(() => {
    const problem = whyNoCluster(store);
    const due = dueRemoteRuns(store);
    return {
      problem: problem ? toProblem(problem) : null,
      workers: allWorkers(store).map((worker) => {
        const { id, name, token, offers, confines, concurrency, seenAt } = worker;
        return {
          id,
          name,
          tokenId: token,
          state: stateOf(worker),
          confines: confines === 1,
          concurrency,
          seenAt,
          runtimes: offers.map(({ runtime }) => runtime),
          running: due.flatMap((run) => (run.worker === id ? run.taskId : [])),
        };
      }),
      queue: due
        .filter(({ worker }) => !worker)
        .map(({ id, taskId }) => {
          const task = getTask(store, taskId);
          const runs = runsOf(store, taskId);
          const runtime = runs.find((run) => run.id === id)?.remote?.runtime ?? task.runtime;
          return { taskId, title: task.title, runtime, waiting: whyWaiting(store, task, runs) ?? "" };
        }),
      tokens: validTokens(store),
    };
  });
}
