import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { programVariables } from "../environment/passed.ts";
import { BelayError, reworded } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import { describeExit, formatDuration } from "../model/wording.ts";
import { aborted, TIMED_OUT, within } from "../process/time.ts";
import type { ProcessTree, Starter } from "../process/tree.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { RedactedTail } from "../secrets/stream.ts";
import type {
  AdapterLaunch,
  AgentConnection,
  AgentHost,
  Handshake,
  LaunchContext,
  PromptPart,
  SessionRequest,
} from "./adapter.ts";
import { ADAPTERS } from "./adapters.ts";
import { failureOf, UnexplainedError } from "./failures.ts";
import { lastLines, readFault } from "./fault.ts";
import { secretsInFiles } from "./file-secrets.ts";
import type { Profile } from "./profile.ts";
import { profileFor } from "./registry.ts";
import type { ServerDescriptor } from "./tool-servers.ts";

const KEPT_STDERR = 8 * 1024;
const FINISH_MS = 5000;
const EXIT_GRACE_MS = 1000;
/** An agent's log comes through another pipe than its reply, and may be a moment behind. */
const LOG_LAG_MS = 200;
const LAST_LINES = 8;

export interface AgentOptions
  extends Pick<LaunchContext, "cwd" | "scratch" | "repository" | "approvals" | "sandboxed"> {
  starter: Starter;
  launcher: Launcher;
  processes: ProcessTree;
  redactor: Redactor;
  host: Omit<AgentHost, "hide" | "hideAccount">;
  /** Gets its standard error as it comes, exact. */
  onStderr?(text: string): void;
  /** Those that its session will be given. The gateway's list no tools yet. */
  toolServers?: ServerDescriptor[];
  /** The keys of the controls that will be set. */
  chosen?: string[];
  /** The limit for each `step`. */
  startupMs: number;
  /** Aborts the `step` in progress. */
  signal: AbortSignal;
  /** Called before its processes are ended, also when it exits by itself. */
  beforeEnd?(): void;
}

/** Whether the agent failed without saying why. */
export function isUnexplained(error: unknown): error is BelayError {
  return error instanceof UnexplainedError || (error instanceof BelayError && error.code === "agent-exited");
}

/** A running agent: its process, and the adapter that speaks to it. */
export class Agent {
  readonly profile: Profile;
  readonly connection: AgentConnection;
  readonly #options: AgentOptions;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #stderr: RedactedTail;
  readonly #ready: Promise<void>;
  readonly #closed: Promise<void>;
  #exit = "closed its output";
  #finalStderr: string | undefined;
  #ended: Promise<string> | undefined;

  static async start(options: AgentOptions): Promise<Agent> {
    const { launcher, cwd, scratch, repository, approvals, sandboxed, redactor } = options;
    const { adapter } = await ADAPTERS[launcher.adapter]();
    const profile = profileFor(launcher);
    // A reviewer must load no code from the files that it judges.
    const relocation = { checkouts: repository && !launcher.readOnly ? [repository] : [], worktree: cwd };
    const overriding = options.chosen?.map((key) => profile.overridingVariables?.[key]) ?? [];
    const names = launcher.environment.names.filter((name) => !overriding.includes(name));
    const env = { ...profile.variables, ...programVariables(names, relocation) };
    redactor.learn(secretsInFiles(launcher));
    const host: AgentHost = {
      ...options.host,
      hide: (secret) => redactor.learn([secret]),
      hideAccount: (account) => redactor.account.learn(account),
    };
    const { readOnly } = launcher;
    const launch = await adapter({ profile, host, cwd, scratch, repository, approvals, sandboxed, readOnly, env });
    options.signal.throwIfAborted();
    const args = [...(launch.args ?? []), ...(profile.toolServerArgs?.(options.toolServers ?? [], scratch) ?? [])];
    return new Agent(options, { ...launch, args, env: { ...env, ...launch.env } });
  }

  private constructor(options: AgentOptions, { args = [], env = {}, listens, connect }: AdapterLaunch) {
    const { launcher, cwd, starter, redactor } = options;
    const { child, ready, dial } = starter.start({
      executable: launcher.executable,
      args: [...launcher.args, ...args],
      cwd,
      env,
      listens,
      temporary: profileFor(launcher).temporary,
    });
    this.#ready = ready;
    this.#options = options;
    this.#child = child;
    this.#stderr = new RedactedTail(redactor, KEPT_STDERR);
    this.#closed = new Promise((resolve) => child.once("close", () => resolve()));
    this.profile = profileFor(launcher);
    this.connection = connect({ stdin: child.stdin, stdout: child.stdout, dial });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr.write(text);
      options.onStderr?.(text);
    });
    child.once("error", (error) => {
      this.#exit = `could not be started (${error.message})`;
    });
    child.once("exit", (code, signal) => {
      this.#exit = describeExit(code, signal);
      // Its children may hold its output open, and then no reader would notice. Whoever awaits `end` sees a failure.
      this.end().catch(() => {});
    });
  }

  async handshake(): Promise<Handshake> {
    await Promise.race([this.#ready, aborted(this.#options.signal)]);
    return this.step("the handshake", () => this.connection.handshake());
  }

  openSession(request: SessionRequest): Promise<string> {
    return this.step("the request for a session", () => this.connection.openSession(request));
  }

  /** Rejects unless the restrictions that the agent was started with are in force. */
  async attest(): Promise<void> {
    await this.step("the check of its permissions", async () => this.connection.attest?.());
    const { launcher, sandboxed } = this.#options;
    if (!launcher.readOnly || sandboxed || !this.profile.readOnly?.unsandboxed?.test(this.#stderr.text)) return;
    const message = `${this.profile.label}'s own sandbox does not work here, so it cannot be kept from writing.`;
    throw new BelayError("read-only-unsupported", message, "use Belay's sandbox, or another runtime.");
  }

  takes(parts: PromptPart[]): boolean {
    return this.connection.takesImages() || parts.every(({ type }) => type !== "image");
  }

  /** Bounds one request of the start-up sequence. `name` completes "did not answer …". */
  async step<T>(name: string, request: () => Promise<T>): Promise<T> {
    const { startupMs, signal } = this.#options;
    signal.throwIfAborted();
    const reply = this.explained(request()).catch((error: unknown) => {
      throw (isUnexplained(error) && this.#loggedFailure(name)) || error;
    });
    const result = await within(startupMs, reply, signal);
    signal.throwIfAborted();
    if (result !== TIMED_OUT) return result as T;
    const message = `${this.profile.label} did not answer ${name} within ${formatDuration(startupMs)}.`;
    const hint =
      "check that its command and arguments are right and that it is signed in, or raise `timeouts.startup`.";
    throw this.#loggedFailure(name) ?? new BelayError("agent-timeout", this.withLastWords(message), hint);
  }

  /** A step that changes the session. Without a reply, nobody knows whether it did. */
  mutate(name: string, request: () => Promise<void>): Promise<void> {
    return this.step(name, request).catch((error: unknown) => {
      const unanswered = error instanceof BelayError && ["agent-timeout", "agent-exited"].includes(error.code);
      throw unanswered ? new BelayError("change-uncertain", error.message, error.hint) : error;
    });
  }

  /** Makes a failure fit to show. If the agent gave no reason, adds how it ended and what it last complained of. */
  async explained<T>(reply: Promise<T>): Promise<T> {
    try {
      return await reply;
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      const { code, message, hint, next } = error;
      if (code !== "agent-exited" && !(error instanceof UnexplainedError))
        throw reworded(error, this.#options.redactor.report(message));
      await within(code === "agent-exited" ? EXIT_GRACE_MS : LOG_LAG_MS, this.#closed);
      if (code !== "agent-exited") throw new UnexplainedError(code, this.withLastWords(message), hint, { next });
      const exit = this.#exit;
      await this.end();
      throw reworded(error, this.withLastWords(`${this.profile.label} ${exit} before it replied.`));
    }
  }

  withLastWords(message: string): string {
    const words = this.#lastWords();
    return words ? `${message} It last wrote:\n${words}` : message;
  }

  #lastWords(): string {
    const log = this.#options.redactor.account.text(this.#finalStderr ?? this.#stderr.text);
    const last = lastLines(log, LAST_LINES);
    // A program that crashes names the error first, and goes on with its details.
    const error = lastLines(log.match(/^\w*Error\b.*/gm)?.at(-1) ?? "", 1);
    return last.includes(error) ? last : `${error}\n${last}`;
  }

  /** Some agents name a limit or a missing sign-in only in their log. */
  #loggedFailure(what: string): BelayError | undefined {
    const fault = readFault(this.#lastWords());
    return fault.kind === "other" ? undefined : failureOf(this.profile, what, fault);
  }

  /** Gives a healthy agent time to say the rest and to save its session. */
  async finish(): Promise<void> {
    this.#options.processes.census();
    // The outcome is known, and the process is about to be ended either way.
    await within(FINISH_MS, this.connection.finish()).catch(() => {});
    this.#child.stdin.end();
    await within(EXIT_GRACE_MS, this.#closed);
  }

  /** Ends the agent's whole process tree, and returns the end of its standard error, redacted. */
  end(): Promise<string> {
    this.#ended ??= this.#end();
    return this.#ended;
  }

  async #end(): Promise<string> {
    this.#options.beforeEnd?.();
    try {
      await this.#options.processes.end();
      await within(EXIT_GRACE_MS, this.#closed);
    } finally {
      for (const stream of [this.#child.stdin, this.#child.stdout, this.#child.stderr]) stream.destroy();
    }
    await this.connection.drained;
    this.#finalStderr = this.#stderr.end();
    return this.#finalStderr;
  }
}
