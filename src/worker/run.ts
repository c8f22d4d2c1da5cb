import { mkdirSync } from "node:fs";
import * as z from "zod";
import { gitState, id, largeHash, type Order, objectId, type Ticket } from "../cluster/protocol.ts";
import { logged } from "../diagnostics/log.ts";
import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import type { Outcome } from "../model/task.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import { reprobe } from "../runs/probe-cache.ts";
import { supervise } from "../runs/supervise.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { boardPorts } from "../store/boards.ts";
import type { Store } from "../store/store.ts";
import { perform } from "../workflows/perform.ts";
import { assign } from "./assignment.ts";
import { type Credentials, RunClient } from "./board-client.ts";
import { checkOut } from "./checkout.ts";
import { fetchOrder } from "./mirror.ts";
import { Places } from "./places.ts";
import { remotePort } from "./remote-port.ts";
import { finishRun, noteOpenRun, type OpenRun, openRunOf } from "./result.ts";

/** The reason with which a run halts when its worker has ended, or has lost its lease. */
export const ORPHANED = new BelayError("worker-lost", "The worker of this run ended, or lost its lease.", "");

/** The parts of an order that become paths and Git's arguments here. */
const outline = z.looseObject({
  job: z.looseObject({ purpose: z.enum(["edit", "review"]) }),
  repository: z.looseObject({ key: id }),
  baseCommit: objectId,
  tree: objectId,
  objects: z.array(objectId),
  held: z.array(objectId),
  bases: z.array(objectId),
  target: z.object({ name: z.string().regex(/^[^\s.-](?!.*\.\.)[^\s\0]*$/), tip: objectId }).nullable(),
  largeFiles: z.array(largeHash).nullable(),
  state: gitState,
  unreturned: id.nullable(),
});

/** What a worker knows of its cluster. */
export interface Membership {
  credentials: Credentials;
  board: string;
  leaseMs: number;
  /** The board's and Temporal's. No agent may reach them on this machine. */
  ports: number[];
}

interface Controls {
  halt: AbortController;
  /** Aborts when the board is no longer to be waited for. */
  giveUp: AbortSignal;
}

/** Takes a run from the board, and carries it to its end. */
export async function carry(
  store: Store,
  membership: Membership,
  ticket: Ticket,
  { halt, giveUp }: Controls,
): Promise<void> {
  const places = new Places(store.home, membership.board);
  const client = new RunClient(membership.credentials, ticket, giveUp);
  // Until it is taken, the run is better off with a worker that reaches the board.
  const order = await new RunClient(membership.credentials, ticket, AbortSignal.timeout(membership.leaseMs)).take();
  await places.locked(
    ticket.taskId,
    async () => {
      await finishLeftRun(places, membership, ticket.taskId);
      const left = openRunOf(places, ticket.taskId);
      if (left) return refuse(client, places, left);
      const open: OpenRun = { ticket };
      mkdirSync(places.scratch(ticket.taskId), { recursive: true, mode: 0o700 });
      noteOpenRun(places, open);
      const outcome = await superviseOrder({ store, membership, places, client, order, open, halt }).catch(
        (error: unknown) => redactorFor().data(outcomeOfError(error, false)),
      );
      await finishRun(places, client, open, { outcome, orphaned: halt.signal.reason === ORPHANED });
    },
    giveUp,
  );
}

/** The worktree holds the only copy of an earlier run's edits. */
async function refuse(client: RunClient, places: Places, { ticket: { runId, taskId } }: OpenRun): Promise<void> {
  const error = new BelayError(
    "edits-not-kept",
    `The worker cannot save the edits of run ${runId}, which are in its folder ${places.worktree(taskId)}.`,
    "fix what that run's error names on the worker, such as a full disk, then retry.",
    { next: step("retry", taskId) },
  );
  await client.call("settle", { outcome: outcomeOfError(error, false), orphaned: false, commit: null, state: null });
}

/** Finishes a run whose supervisor is gone. Call it with the task's lock, which proves that. */
export async function finishLeftRun(
  places: Places,
  { credentials, leaseMs }: Membership,
  taskId: string,
): Promise<void> {
  const left = openRunOf(places, taskId);
  if (!left) return;
  const client = new RunClient(credentials, left.ticket, AbortSignal.timeout(leaseMs));
  // Its files go under a ref whether or not the board answers.
  await finishRun(places, client, left, { outcome: null, orphaned: false }).catch(
    logged("finishing a run that was left"),
  );
}

interface Taken extends Pick<Controls, "halt"> {
  store: Store;
  membership: Membership;
  places: Places;
  client: RunClient;
  order: Order;
  open: OpenRun;
}

async function superviseOrder({ store, membership, places, client, order, open, halt }: Taken): Promise<Outcome> {
  const { ticket } = open;
  outline.parse(order);
  const repository = await fetchOrder(places, client, ticket.taskId, order);
  const checkout = await checkOut(places, ticket.taskId, repository, order);
  const { manifest, ...assignment } = await assign({ store, places, ticket, order, checkout, signal: halt.signal });
  if (!order.turn.readOnly) {
    open.files = {
      worktree: checkout.worktree,
      sent: order.tree,
      start: checkout.start,
      held: order.held,
      largeFiles: order.largeFiles,
      environment: assignment.environment,
    };
    noteOpenRun(places, open);
  }

  const port = remotePort(client, {
    reprobe: (launch, signal) => reprobe(store, launch, signal),
    boardPorts: async () => [...membership.ports, ...boardPorts(store)],
  });
  const { outcome } = await supervise(assignment, port, halt, (run) => {
    run.journal.add({ kind: "run.placed", payload: { manifest } });
    return perform(run);
  });
  return outcome;
}
