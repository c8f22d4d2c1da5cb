import type { Cluster } from "../model/cluster.ts";
import { toProblem } from "../model/error.ts";
import { whyNoCluster, whyWaiting } from "../runs/placement.ts";
import { dueRemoteRuns, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { validTokens } from "../store/tokens.ts";
import { allWorkers, stateOf } from "../store/workers.ts";

export function viewCluster(store: Store): Cluster {
  return store.read(() => {
    const problem = whyNoCluster(store);
    const due = dueRemoteRuns(store);
    return {
      problem: problem ? toProblem(problem) : null,
      workers: allWorkers(store).map((worker) => {
        const { id, name, token, offers, confines, concurrency, seenAt } = worker;
        return {
          ...{ id, name, tokenId: token, state: stateOf(worker), confines: confines === 1, concurrency, seenAt },
          runtimes: offers.map(({ runtime }) => runtime),
          running: due.flatMap((run) => (run.worker === id ? run.taskId : [])),
        };
      }),
      queue: due
        .filter(({ worker }) => !worker)
        .map(({ id, taskId }) => {
          const [task, runs] = [getTask(store, taskId), runsOf(store, taskId)];
          const runtime = runs.find((run) => run.id === id)?.remote?.runtime ?? task.runtime;
          return { taskId, title: task.title, runtime, waiting: whyWaiting(store, task, runs) ?? "" };
        }),
      tokens: validTokens(store),
    };
  });
}
