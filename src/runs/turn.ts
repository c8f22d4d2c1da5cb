import { homedir } from "node:os";
import { Broker } from "../approvals/broker.ts";
import type { Observer } from "../evidence/command.ts";
import { BelayError } from "../model/error.ts";
import type { LaunchManifest, SessionOperation } from "../model/manifest.ts";
import type { Resolution } from "../model/request.ts";
import type { Outcome } from "../model/task.ts";
import { aborted, formatDuration, TIMED_OUT, within } from "../process/time.ts";
import { Agent } from "../runtimes/agent.ts";
import { applyControls } from "../runtimes/controls.ts";
import { describeRuntime } from "../runtimes/probe.ts";
import { profileOf } from "../runtimes/registry.ts";
import { briefing } from "./briefing.ts";
import type { Journal } from "./journal.ts";
import { requireOperation, withFreshProbe } from "./manifest.ts";
import { outcomeOfError, outcomeOfTurn } from "./outcome.ts";
import type { RunPort, Turn } from "./port.ts";

const CANCEL_GRACE_MS = 5000;

export interface RunContext extends Observer {
  journal: Journal;
  port: RunPort;
}

/** One prompt, in one fresh agent process, from its start until its whole process tree is gone. */
export class AgentTurn {
  readonly #run: RunContext;
  readonly #turn: Turn;
  #manifest: LaunchManifest;
  #agent: Agent | undefined;
  #broker: Broker | undefined;
  #promptSent = false;

  constructor(run: RunContext, turn: Turn) {
    this.#run = run;
    this.#turn = turn;
    this.#manifest = turn.manifest;
  }

  async run(): Promise<Outcome> {
    const { journal } = this.#run;
    const outcome = await this.#converse().catch((error: unknown) => outcomeOfError(error, this.#promptSent));
    const stderr = await this.#agent?.end();
    await this.#broker?.close("the agent ended");
    await journal.endStreams();
    if (stderr) journal.add({ kind: "agent.stderr", payload: { text: stderr } });
    journal.add({ kind: "turn.ended", payload: outcome });
    await journal.flush();
    return outcome;
  }

  deliver(id: string, resolution: Resolution): void {
    this.#broker?.deliver(id, resolution);
  }

  async #converse(): Promise<Outcome> {
    const { model, effort } = this.#manifest.settings;
    const agent = await this.#startVerifiedAgent();
    const operation = await this.#openSession(agent);
    await applyControls(agent, { model, effort });
    return this.#prompt(agent, [this.#turn.prompt, ...briefing(this.#manifest, operation)]);
  }

  /** The process that gets the session must be the one that the manifest describes. */
  async #startVerifiedAgent(): Promise<Agent> {
    const { journal, port, redactor, signal } = this.#run;
    const { launcher, runtime, freshProbe, session } = this.#manifest;
    const agent = this.#startAgent();
    const live = describeRuntime(launcher, await agent.handshake(), redactor);
    if (live.capabilityDigest === runtime.capabilityDigest) return agent;
    if (freshProbe) {
      const message = `${agent.profile.label} offered other capabilities at launch than in the probe just before.`;
      throw new BelayError("capability-drift", message, "if it was being updated, let that finish.");
    }
    await agent.end();
    this.#manifest = withFreshProbe(this.#manifest, await port.reprobe(this.#manifest, signal));
    journal.add({ kind: "runtime.reprobed", payload: { manifest: this.#manifest } });
    requireOperation(this.#manifest.runtime, session);
    return this.#startVerifiedAgent();
  }

  #startAgent(): Agent {
    const { journal, port, redactor, signal, tree, worktree } = this.#run;
    const { launcher, settings } = this.#manifest;
    signal.throwIfAborted();
    const { guardedPaths } = profileOf(launcher.runtime);
    const broker = new Broker({
      manifest: this.#manifest,
      boundary: { worktree: worktree.path, home: homedir(), guardedPaths, allowHosts: settings.allowHosts },
      ledger: {
        // What led up to a request is stored before the request is.
        openRequest: (record, resolution) => journal.flush().then(() => port.openRequest(record, resolution)),
        closeRequest: (id, resolution) => port.closeRequest(id, resolution),
      },
      redactor,
    });
    this.#broker = broker;
    this.#agent = new Agent({
      launcher,
      cwd: worktree.path,
      tree,
      redactor,
      host: {
        emit: (entry) => journal.add(entry),
        ready: () => journal.ready(),
        ask: (...args) => broker.ask(...args),
      },
      startupMs: settings.timeouts.startup,
      signal,
    });
    return this.#agent;
  }

  async #openSession(agent: Agent, operation = this.#manifest.session): Promise<SessionOperation> {
    const { journal, worktree } = this.#run;
    try {
      const sessionId = await agent.openSession({ operation, sessionId: this.#turn.sessionId, cwd: worktree.path });
      journal.add({ kind: "session.opened", payload: { operation }, source: { sessionId } });
      return operation;
    } catch (error) {
      if (operation === "create" || !(error instanceof BelayError && error.code === "agent-error")) throw error;
      if (this.#turn.sessionHasHistory) {
        throw new BelayError(
          "session-lost",
          error.message,
          "if the agent no longer has the session, pass --new-session.",
        );
      }
      // Some agents save a session only once a turn has completed in it.
      journal.add({ kind: "session.lost", payload: { reason: error.message } });
      return this.#openSession(agent, "create");
    }
  }

  async #prompt(agent: Agent, parts: string[]): Promise<Outcome> {
    const { journal, settings, signal } = this.#run;
    signal.throwIfAborted();
    // On the disk before it leaves, so that after any crash the prompt counts as sent and is never sent again.
    journal.add({ kind: "prompt.sent", payload: {} });
    await journal.flush();
    this.#promptSent = true;

    const reply = agent.explained(agent.connection.prompt(parts));
    const end = await within(settings.timeouts.turn, Promise.race([reply, aborted(signal)]));
    if (end !== TIMED_OUT && end !== undefined) {
      await this.#broker?.close("the turn ended");
      await agent.finish();
      return outcomeOfTurn(end, this.#broker?.lastWasRejected ?? false);
    }

    // The cancel goes first: an agent that is told "cancelled" before it would carry on with its next step.
    agent.connection.cancel();
    await this.#broker?.close("the run was stopped");
    const late = await within(CANCEL_GRACE_MS, reply).catch((): typeof TIMED_OUT => TIMED_OUT);
    if (late !== TIMED_OUT) await agent.finish();
    const overdue = `The turn ran past the limit of ${formatDuration(settings.timeouts.turn)}.`;
    const cause =
      end === TIMED_OUT
        ? new BelayError("turn-timeout", overdue, "new tasks take a longer `timeouts.turn`.")
        : signal.reason;
    return { ...outcomeOfError(cause, true), stopReason: late === TIMED_OUT ? null : late.stopReason };
  }
}
