// The entry of the process that owns one run on a worker. Its input is one line, and stays open while the lease holds.

import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Ticket } from "../cluster/protocol.ts";
import { ignore, logError } from "../diagnostics/log.ts";
import { restoreNodeOptions } from "../environment/node-options.ts";
import { toProblem } from "../model/error.ts";
import { STOPPED } from "../runs/outcome.ts";
import { openRunLog } from "../runs/standby.ts";
import { Store } from "../store/store.ts";
import { carry, type Membership, ORPHANED } from "./run.ts";

export interface Briefing {
  membership: Membership;
  ticket: Ticket;
}

restoreNodeOptions();
const halt = new AbortController();
const giveUp = new AbortController();
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => halt.abort(STOPPED));

const input = createInterface(process.stdin);
const closed = once(input, "close");
void Promise.race([once(input, "line"), closed]).then(async ([line]) => {
  if (line) await own(JSON.parse(line));
  process.exit();
});

async function own({ membership, ticket }: Briefing): Promise<void> {
  const home = process.argv[2] as string;
  openRunLog(home, { id: ticket.runId, taskId: ticket.taskId });
  void closed.then(() => {
    halt.abort(ORPHANED);
    setTimeout(() => giveUp.abort(), membership.leaseMs);
  });
  try {
    await carry(await Store.open(home), membership, ticket, { halt, giveUp: giveUp.signal });
  } catch (error) {
    // The worker logs it. A run that another has taken, or that was stopped in the queue, is no news.
    const { code, message } = toProblem(error);
    if (code === "fenced") return;
    logError("the run", error);
    process.stderr.on("error", ignore("the worker may be gone")).write(message);
  }
}
