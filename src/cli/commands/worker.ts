import { hostname } from "node:os";
import * as z from "zod";
import { WORKER_NAME } from "../../cluster/protocol.ts";
import { isHostAndPort } from "../../config/cluster.ts";
import { readHomeSettings } from "../../config/home-settings.ts";
import { BelayError } from "../../model/error.ts";
import { count, safe } from "../../model/wording.ts";
import { flag, option } from "../../operations/fields.ts";
import * as operations from "../../operations/workers.ts";
import { shortName } from "../../runtimes/registry.ts";
import { isLoopback, parseHost } from "../../sandbox/hosts.ts";
import type { Store } from "../../store/store.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT, type ExitCode, type Flags, note, print } from "../output.ts";
import { renderCluster } from "../render/cluster.ts";

interface WorkerFlags extends Flags {
  board?: string;
  temporal?: string;
  name?: string;
  concurrency?: number;
  insecure?: boolean;
}

const usage = (message: string, hint: string): BelayError => new BelayError("usage", message, hint);

export const worker = command({
  summary: "Take remote runs; or, beside the board, issue or revoke a worker's token",
  group: "Run on other machines",
  arguments: "[action] [id]",
  more: "Without an action it takes runs. The actions are `token` and `revoke ID`.",
  examples: [
    { line: "belay worker token", does: "On the board's machine, issue a token" },
    {
      line: "belay worker --board http://127.0.0.1:4680 --temporal localhost:7233",
      does: "With that token in BELAY_WORKER_TOKEN, take runs until it is drained",
    },
    { line: "belay worker revoke builder-1", does: "Revoke a token, by its id or its worker's name" },
  ],
  json: "One line, `{id, name, runtimes, concurrency}`. For `token`, `{id, token}`. For `revoke`, `{id}`",
  own: {
    action: z.string().optional(),
    id: z.string().optional(),
    board: option(z.string(), "url", "the board to work for, with the token in BELAY_WORKER_TOKEN"),
    temporal: option(z.string(), "address", "Temporal's host:port (default: `cluster.temporal`)"),
    concurrency: option(z.int().positive(), "count", "how many runs at once (default: `maxConcurrentRuns`)"),
    name: option(z.string(), "name", "what evidence calls it (default: the machine's name)"),
    insecure: flag("allow http:// to a board on another machine"),
  },
  async action(_, { action, id, ...flags }) {
    const belay = await connect();
    if (action === undefined) return work(belay.store, flags);
    if (action === "token" && id === undefined) {
      const issued = await belay.call("issueWorkerToken", {});
      note(`It is shown only this once. \`belay worker revoke ${issued.id}\` withdraws it.`);
      return print(flags, issued, ({ token }) => token);
    }
    if (action === "revoke" && id !== undefined)
      return print(
        flags,
        await belay.call("revokeWorkerToken", { id }),
        (revoked) => `Token ${revoked.id} is revoked. The runs of its workers end.`,
      );
    throw usage(
      `"worker ${[action, id].join(" ").trim()}" is not a command.`,
      "use `worker`, `worker token` or `worker revoke ID`.",
    );
  },
});

export const workers = command({
  ...basedOn(operations.workers),
  group: "Run on other machines",
  examples: [{ line: "belay workers", does: "See the workers, the tokens' ids, and why each run waits" }],
  json: "`Cluster`",
  async action(input, flags) {
    return print(flags, await (await connect()).call("workers", input), renderCluster);
  },
});

async function work(store: Store, flags: WorkerFlags): Promise<ExitCode> {
  const settings = readHomeSettings(store.home);
  const { temporal = settings.cluster.temporal, concurrency = settings.maxConcurrentRuns } = flags;
  const { name = hostname().slice(0, 63) } = flags;
  const token = process.env.BELAY_WORKER_TOKEN?.trim();
  // No program that the worker starts has any use for it.
  delete process.env.BELAY_WORKER_TOKEN;
  const url = boardOrigin(flags);
  if (!temporal || !isHostAndPort(temporal))
    throw usage(
      "A worker needs Temporal's address, as host:port.",
      "pass --temporal localhost:7233, or set `cluster.temporal`.",
    );
  if (!token || !/^\w+$/.test(token))
    throw usage(
      "BELAY_WORKER_TOKEN holds no token.",
      "set it to one from `belay worker token`, run on the board's machine.",
    );
  if (!WORKER_NAME.test(name))
    throw usage(`"${name}" cannot be a worker's name.`, "pass --name with up to 63 letters, digits, dots and dashes.");

  const drain = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => {
      if (drain.signal.aborted) process.exit(EXIT.interrupted);
      note("Draining: no new run is taken, and the worker ends after its last. A second signal cuts them off.");
      drain.abort();
    });
  }
  await (await import("../../worker/worker.ts"))
    .runWorker(store, {
      url,
      token,
      temporal,
      name,
      concurrency,
      drain: drain.signal,
      log: (line) => note(safe(line)),
      onReady: (ready) =>
        void print(
          flags,
          ready,
          () =>
            `${ready.name} takes up to ${count(concurrency, "run")} at once on ${ready.runtimes.map(shortName).join(", ")}.`,
        ),
    })
    .finally(() => {
      // After the result or the error is printed. Temporal's threads would keep the process alive.
      setImmediate(() => process.exit());
    });
  return EXIT.done;
}

function boardOrigin({ board = "", insecure }: WorkerFlags): string {
  if (!/^https?:\/\//i.test(board) || !URL.canParse(board))
    throw usage("A worker needs the board's address.", "pass --board with one such as http://127.0.0.1:4680.");
  const { protocol, host, origin } = new URL(board);
  if (protocol === "https:" || insecure || isLoopback(parseHost(host)?.name ?? "")) return origin;
  const message = `Prompts, code and the token would cross the network unencrypted to ${origin}.`;
  throw new BelayError("tls-required", message, "use https://, or pass --insecure if the network itself encrypts.");
}
