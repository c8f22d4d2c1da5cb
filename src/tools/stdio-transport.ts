import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { programVariables } from "../environment/passed.ts";
import { toolchainPaths } from "../environment/reach.ts";
import { BelayError } from "../model/error.ts";
import type { StdioEndpoint } from "../model/tool-server.ts";
import { describeExit } from "../model/wording.ts";
import { isWithin } from "../process/paths.ts";
import { Deferred, within } from "../process/time.ts";
import { readLines } from "../runtimes/lines.ts";
import { RedactedTail } from "../secrets/stream.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "./limits.ts";
import type { ToolOptions } from "./options.ts";
import { searchPath } from "./search-path.ts";

const KEPT_STDERR = 1000;
const DRAIN_MS = 1000;

/** A server as a process of the run, which the client library's own transport would not be. */
export class StdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lose: (reason: string) => void;

  /** `lose` is told why the server will answer no more. */
  constructor({ command, args, env }: StdioEndpoint, options: ToolOptions, lose: (reason: string) => void) {
    // It has the user's rights, so no toolchain may come from where an agent can write.
    const variables = Object.entries(programVariables(env)).filter(
      ([name, value]) => !toolchainPaths({ [name]: value }).some((path) => isWithin(options.agentFolders, path)),
    );
    this.#lose = lose;
    this.#child = options.processes.spawn({
      executable: command,
      args,
      // It is not confined, and launchers such as `npx` look for programs in the working directory and above it.
      cwd: "/",
      env: { ...Object.fromEntries(variables), PATH: searchPath(options.agentFolders) },
    });
    const stderr = new RedactedTail(options.redactor, KEPT_STDERR);
    const closed = new Deferred<void>();
    this.#child.stderr.setEncoding("utf8").on("data", (text: string) => stderr.write(text));
    this.#child.once("close", () => closed.resolve());
    this.#child.once("error", ({ message }) => lose(message));
    this.#child.once("exit", async (code, signal) => {
      // Its children may hold its output open.
      await within(DRAIN_MS, closed.promise);
      const lastWords = stderr.end().trim();
      const exit = `it ${describeExit(code, signal)}`;
      lose(`${exit}.${lastWords && ` It last wrote:\n${lastWords}`}`);
    });
  }

  async start(): Promise<void> {
    void this.#read();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child.stdin.write(serializeMessage(message));
  }

  /** The process is ended with the run's tree. */
  async close(): Promise<void> {
    this.#child.stdin.end();
    this.onclose?.();
  }

  async #read(): Promise<void> {
    try {
      for await (const lines of readLines(this.#child.stdout, MAX_MESSAGE_BYTES))
        for (const line of lines) this.#receive(line);
    } catch (error) {
      this.#lose(error instanceof BelayError ? tooLarge("its reply", MAX_MESSAGE_BYTES) : "its output broke off");
    }
  }

  #receive(line: string): void {
    try {
      this.onmessage?.(deserializeMessage(line));
    } catch {
      // Many servers print a banner or a log among their messages.
    }
  }
}
