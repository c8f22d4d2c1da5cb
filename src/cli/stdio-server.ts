import { isOrphan } from "../runs/ownership.ts";
import { ServerChannel } from "../runtimes/server-channel.ts";
import { liveRuns } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

/** How long a probe, or a client that has stopped reading, may keep the process once all is answered. */
const LINGER_MS = 5000;

/**
 * Runs a server on standard input and output. A run that this process has claimed never starts if the process ends
 * before a supervisor has it. So a closed pipe or a signal only closes the channel, and `serve` finishes its calls.
 */
export async function serveOnStdio(
  store: Store,
  maxMessageBytes: number,
  serve: (channel: ServerChannel) => Promise<void>,
): Promise<void> {
  process.stdout.removeAllListeners("error");
  const channel = new ServerChannel(process.stdin, process.stdout, maxMessageBytes);
  // Once, so that a person who insists can still end it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => channel.close());
  await serve(channel);
  setInterval(() => {
    // The scheduler also claims runs outside any call, such as while a session follows its task.
    if (!liveRuns(store).some((run) => run.owner?.pid === process.pid && !isOrphan(run))) process.exit();
  }, LINGER_MS).unref();
}
