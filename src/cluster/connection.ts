import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { HomeSettings } from "../config/home-settings.ts";
import { ignore } from "../diagnostics/log.ts";
import { type Problem, toProblem } from "../model/error.ts";
import { queues, type Ticket } from "./protocol.ts";
import { type Link, linkTo, loadSdk, type Sdk, unreachable } from "./temporal.ts";
import type { belayRun } from "./workflow.ts";

const CHECK_MS = 3000;
const RETRY_MS = 1000;

/** The board's connection to Temporal, and one workflow on it for each time that a run is offered. */
export class Temporal {
  readonly #sdk: Sdk = loadSdk();
  readonly #link: Link;
  readonly #client: Client;
  readonly #board: string;
  readonly #leaseMs: number;
  #hostFailure: unknown;

  constructor(settings: HomeSettings, address: string, board: string) {
    const { Client, Connection } = this.#sdk.client;
    this.#link = linkTo(settings, address);
    this.#board = board;
    this.#leaseMs = settings.cluster.lease;
    // Without retries of its own, so that a failure shows at once. Every call is made again anyway.
    const connection = Connection.lazy({
      ...this.#link,
      interceptors: [],
      channelArgs: { "grpc.max_reconnect_backoff_ms": RETRY_MS, "grpc.enable_http_proxy": this.#link.proxy ? 1 : 0 },
    });
    this.#client = new Client({ connection, namespace: settings.cluster.namespace, identity: queues.board(board) });
    void this.#hostWorkflows();
  }

  /** Why it cannot be used now, if it cannot. */
  async examine(): Promise<Problem | null> {
    const { connection, workflowService, options } = this.#client;
    try {
      await connection.withDeadline(Date.now() + CHECK_MS, () =>
        workflowService.describeNamespace({ namespace: options.namespace }),
      );
      return this.#hostFailure ? toProblem(this.#hostFailure) : null;
    } catch (cause) {
      return toProblem(unreachable(this.#link, cause));
    }
  }

  /** Does nothing for a ticket that was offered before. */
  async offer(ticket: Ticket, queue: string): Promise<void> {
    await this.#client.workflow
      .start<typeof belayRun>("belayRun", {
        workflowId: workflowOf(ticket),
        taskQueue: queues.board(this.#board),
        workflowIdReusePolicy: "REJECT_DUPLICATE",
        args: [ticket, queue, this.#leaseMs],
      })
      .catch((error: unknown) => {
        if (!(error instanceof this.#sdk.client.WorkflowExecutionAlreadyStartedError)) throw error;
      });
  }

  /** Resolves once no worker has a lease on the ticket, however that came about. Rejects if Temporal cannot tell. */
  async over(ticket: Ticket): Promise<void> {
    const { WorkflowFailedError, WorkflowNotFoundError } = this.#sdk.client;
    await this.#client.workflow.result(workflowOf(ticket)).catch((error: unknown) => {
      if (!(error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError)) throw error;
    });
  }

  async cancel(ticket: Ticket): Promise<void> {
    await this.#client.workflow.getHandle(workflowOf(ticket)).cancel();
  }

  async #hostWorkflows(): Promise<never> {
    for (;;) {
      await this.#host().catch(ignore("`examine` reports that Temporal is away"));
      await sleep(RETRY_MS);
    }
  }

  async #host(): Promise<void> {
    const { worker, workflowLibrary } = this.#sdk;
    const connection = await worker.NativeConnection.connect(this.#link);
    try {
      const host = await worker.Worker.create({
        connection,
        namespace: this.#client.options.namespace,
        taskQueue: queues.board(this.#board),
        identity: queues.board(this.#board),
        workflowsPath: createRequire(import.meta.url).resolve("#workflow"),
        // A history is a dozen events. With no cache, no task waits on the queue of a board that has stopped.
        maxCachedWorkflows: 0,
        bundlerOptions: {
          webpackConfigHook: (config) => ({
            ...config,
            resolve: {
              ...config.resolve,
              alias: { ...config.resolve?.alias, "@temporalio/workflow$": workflowLibrary },
            },
          }),
        },
      });
      this.#hostFailure = undefined;
      await host.run();
    } catch (cause) {
      this.#hostFailure = unreachable(this.#link, cause);
    } finally {
      await connection.close();
    }
  }
}

function workflowOf({ runId, generation }: Ticket): string {
  return `belay-${runId}-${generation}`;
}
