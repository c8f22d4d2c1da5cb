import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { id, type Ticket } from "../cluster/protocol.ts";
import { loadSdk } from "../cluster/temporal.ts";
import type { Activities } from "../cluster/workflow.ts";
import { ignore } from "../diagnostics/log.ts";
import { setNodeOptionsAside } from "../environment/node-options.ts";
import { toProblem } from "../model/error.ts";
import { aborted } from "../process/time.ts";
import { SUPERVISOR_FLAGS } from "../runs/standby.ts";
import { Places } from "./places.ts";
import { openRunOf } from "./result.ts";
import { finishLeftRun, type Membership } from "./run.ts";
import type { Briefing } from "./supervisor.ts";

const BEATS_PER_LEASE = 10;
const TICKET = z.object({ runId: id, taskId: id, generation: z.int() });

interface Options {
  home: string;
  membership: Membership;
  concurrency: number;
  log(line: string): void;
}

/** It never fails and returns nothing, so nothing of a run gets into Temporal's history. */
export function createActivities(options: Options): Activities {
  let running = 0;
  return {
    async carry(given) {
      const ticket = TICKET.safeParse(given).data;
      // The board sees that the run was not taken, and queues it again.
      if (!ticket || running >= options.concurrency) return;
      const log = (line: string): void => options.log(`${ticket.taskId}: ${line}`);
      running++;
      log(`run ${ticket.runId} begins`);
      await holdLease({ ...options, log }, ticket).catch((error: unknown) => log(toProblem(error).message));
      log(`run ${ticket.runId} is over`);
      running--;
    },
  };
}

/** Keeps the lease alive for as long as a supervisor has the run. */
async function holdLease({ home, membership, log }: Options, ticket: Ticket): Promise<void> {
  const context = loadSdk().activity.Context.current();
  const leaseMs = context.info.heartbeatTimeoutMs ?? membership.leaseMs;
  const beating = setInterval(() => context.heartbeat(), leaseMs / BEATS_PER_LEASE);
  try {
    const entry = createRequire(import.meta.url).resolve("#remote-supervisor");
    // Out of the terminal's reach, so that Ctrl-C drains the worker and stops no run.
    const child = spawn(process.execPath, [...SUPERVISOR_FLAGS, entry, home], {
      cwd: home,
      env: setNodeOptionsAside(process.env),
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
    });
    child.stdin
      .on("error", ignore("its exit is waited for below"))
      .write(`${JSON.stringify({ membership, ticket } satisfies Briefing)}\n`);
    void aborted(context.cancellationSignal).then(() =>
      context.cancellationDetails?.cancelRequested ? child.kill("SIGTERM") : child.stdin.end(),
    );
    const [complaint] = await Promise.all([text(child.stderr), once(child, "exit")]);
    if (complaint) log(complaint);
    const places = new Places(home, membership.board);
    if (openRunOf(places, ticket.taskId)?.ticket.runId === ticket.runId)
      await places.locked(ticket.taskId, () => finishLeftRun(places, membership, ticket.taskId));
  } finally {
    clearInterval(beating);
  }
}
