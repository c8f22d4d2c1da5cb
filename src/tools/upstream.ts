import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { closest } from "fastest-levenshtein";
import * as z from "zod";
import { BelayError } from "../model/error.ts";
import { type ToolServer, variablesOf } from "../model/tool-server.ts";
import { VERSION } from "../model/version.ts";
import { formatDuration } from "../model/wording.ts";
import { aborted, TIMED_OUT, within } from "../process/time.ts";
import { type Diagnosis, httpTransport } from "./http-transport.ts";
import { CALL_LIMIT_MS, MAX_MESSAGE_BYTES, tooLarge } from "./limits.ts";
import type { ToolOptions } from "./options.ts";
import { errorResult, redactResult, toolResult } from "./results.ts";
import type { CallEnding, ToolSource } from "./source.ts";
import { StdioTransport } from "./stdio-transport.ts";

const MAX_REASON = 2000;

const toolPage = z.object({ tools: z.array(z.looseObject({ name: z.string() })), nextCursor: z.string().nullish() });
type Tool = z.infer<typeof toolPage>["tools"][number];

/** The gateway's connection to one server. All that it returns is redacted. It sends no request twice. */
export class Upstream implements ToolSource {
  readonly server: ToolServer;
  /** What the agent may see, fixed once connected. */
  tools: Tool[] = [];
  instructions: string | undefined;
  /** Why the server can take no more calls, or null. */
  lost: string | null = null;
  readonly #options: ToolOptions;
  readonly #client = new Client({ name: "belay", version: VERSION });
  /** Each ends the wait for one reply, with a reason. */
  readonly #waiting = new Set<(reason: string) => void>();
  #diagnosis: Diagnosis | undefined;

  constructor(server: ToolServer, options: ToolOptions) {
    this.server = server;
    this.#options = options;
  }

  async connect(): Promise<void> {
    const { manifest, redactor, signal } = this.#options;
    const { name, deny } = this.server;
    const limit = manifest.settings.timeouts.startup;
    const offered = await this.#await(limit, signal, (cancelled) => this.#open(cancelled)).catch((error: unknown) => {
      signal.throwIfAborted();
      if (error instanceof BelayError) throw error;
      const unset = variablesOf(this.server).filter((variable) => !process.env[variable]);
      const check = unset.length > 0 ? `set ${unset.join(", ")}, or check` : "check";
      const { cause, hint } = this.#diagnosis ?? {
        cause: this.#explain(error),
        hint: `${check} \`toolServers.${name}\` in your settings.`,
      };
      throw new BelayError("tool-server-failed", `Tool server "${name}" did not start: ${cause}`, hint);
    });
    requireOffered(
      this.server,
      offered.map((tool) => tool.name),
    );
    // A name goes back to the server, so a tool whose name redaction would change is left out.
    this.tools = redactor.data(offered.filter((tool) => !deny.includes(tool.name) && !redactor.finds(tool.name)));
    this.instructions = redactor.data(this.#client.getInstructions());
  }

  async call(name: string, input: Record<string, unknown>, cancelled: AbortSignal): Promise<CallEnding> {
    try {
      const request = { method: "tools/call", params: { name, arguments: input } };
      const reply = await this.#await(CALL_LIMIT_MS, cancelled, (signal) =>
        this.#client.request(request, toolResult, untimed(signal)),
      );
      const result = redactResult(reply, this.#options.redactor);
      return { status: reply.isError ? "failed" : "completed", reason: null, result };
    } catch (error) {
      const reason = this.#explain(error);
      if (error instanceof McpError && error.code !== ErrorCode.RequestTimeout)
        return { status: "failed", reason, result: errorResult(reason) };
      const doubt = "The call may have taken effect, and Belay did not send it again.";
      return { status: "unanswered", reason, result: errorResult(`No result came: ${reason}\n${doubt}`) };
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #open(signal: AbortSignal): Promise<Tool[]> {
    const { server } = this;
    const interrupt = (reason: string): void => {
      for (const end of this.#waiting) end(reason);
    };
    const lose = (reason: string): void => {
      this.lost ??= "the connection to the server was lost earlier in this run";
      interrupt(reason);
      // Left open, an SSE client would reconnect with the credential for the rest of the run.
      void this.close();
    };
    const diagnose = (diagnosis: Diagnosis): void => {
      this.#diagnosis = diagnosis;
    };
    const transport =
      server.transport === "stdio"
        ? new StdioTransport(server, this.#options, lose)
        : httpTransport(server, this.#options.redactor, { interrupt, lose, diagnose });
    await this.#client.connect(transport, untimed(signal));
    const tools: Tool[] = [];
    let cursor: string | undefined;
    let size = 0;
    do {
      const request = { method: "tools/list", params: { cursor } };
      const page: z.infer<typeof toolPage> = await this.#client.request(request, toolPage, untimed(signal));
      size += Buffer.byteLength(JSON.stringify(page));
      if (size > MAX_MESSAGE_BYTES) throw new Error(tooLarge("its list of tools", MAX_MESSAGE_BYTES));
      tools.push(...page.tools);
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    return tools;
  }

  /** Waits for a reply, and tells the server if it stops waiting. */
  async #await<T>(limitMs: number, cancelled: AbortSignal, send: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (cancelled.aborted) throw new Error("it was cancelled");
    const wait = new AbortController();
    const end = (reason: string): void => wait.abort(new Error(reason));
    const cancel = (): void => end("it was cancelled");
    this.#waiting.add(end);
    cancelled.addEventListener("abort", cancel);
    try {
      const reply = await within(limitMs, Promise.race([aborted(wait.signal), send(wait.signal)]));
      if (reply === TIMED_OUT) end(`it did not answer within ${formatDuration(limitMs)}`);
      wait.signal.throwIfAborted();
      return reply as T;
    } catch (error) {
      throw wait.signal.reason ?? error;
    } finally {
      this.#waiting.delete(end);
      cancelled.removeEventListener("abort", cancel);
    }
  }

  /** Redacted before it is cut. */
  #explain(error: unknown): string {
    const { message, cause } = error instanceof Error ? error : new Error(String(error));
    const text = cause instanceof Error ? `${message} (${cause.message})` : message;
    return this.#options.redactor.text(text).slice(0, MAX_REASON).toWellFormed();
  }
}

/** The client's own time limit is set out of reach, so that the signal alone ends a wait. */
function untimed(signal: AbortSignal): { signal: AbortSignal; timeout: number } {
  return { signal, timeout: 2 ** 31 - 1 };
}

/** A misspelt name would leave the tool that was meant allowed. */
function requireOffered(server: ToolServer, offered: string[]): void {
  for (const list of ["deny", "ask"] as const) {
    const unknown = server[list].find((tool) => !offered.includes(tool));
    if (unknown === undefined) continue;
    const guess = offered.length > 0 ? ` Did you mean "${closest(unknown, offered)}"?` : "";
    const message = `Tool server "${server.name}" offers no tool "${unknown}".${guess}`;
    throw new BelayError("tool-unknown", message, `correct \`toolServers.${server.name}.${list}\` in your settings.`);
  }
}
