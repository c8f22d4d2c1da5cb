import { homedir } from "node:os";
import { Broker, type Rejection } from "../approvals/broker.ts";
import { YES, yesOrNo } from "../approvals/own-request.ts";
import { ignore } from "../diagnostics/log.ts";
import type { Enclosure, Observer } from "../evidence/command.ts";
import { followRepository } from "../git/directory.ts";
import { takeBackFiles } from "../git/lent.ts";
import { BelayError, toProblem } from "../model/error.ts";
import type { LaunchManifest, SessionOperation } from "../model/manifest.ts";
import type { Resolution } from "../model/request.ts";
import type { Role } from "../model/sandbox.ts";
import { step } from "../model/step.ts";
import { type Outcome, STOP_REASONS } from "../model/task.ts";
import { formatDuration } from "../model/wording.ts";
import { aborted, TIMED_OUT, within } from "../process/time.ts";
import type { AgentRequest, PromptPart, TurnEnd } from "../runtimes/adapter.ts";
import { Agent, isUnexplained } from "../runtimes/agent.ts";
import { applyControls, chosenValues, offerControls } from "../runtimes/controls.ts";
import { whyNoGuides } from "../runtimes/design.ts";
import { USAGE_LIMIT, usageLimit } from "../runtimes/failures.ts";
import { describeRuntime } from "../runtimes/probe.ts";
import { profileOf } from "../runtimes/registry.ts";
import type { ServerDescriptor } from "../runtimes/tool-servers.ts";
import { openTools, type RunTools } from "../tools/run-tools.ts";
import type { ToolSource } from "../tools/source.ts";
import { briefing } from "./briefing.ts";
import { overrun } from "./budget.ts";
import type { Extras } from "./confinement.ts";
import type { Journal } from "./journal.ts";
import { lendLocalFiles } from "./local-files.ts";
import { requireOperation, withFreshProbe } from "./manifest.ts";
import { outcomeOfError, outcomeOfTurn } from "./outcome.ts";
import type { Message, RunPort, Turn } from "./port.ts";
import { Reasons } from "./reasons.ts";
import { Steering } from "./steering.ts";
import { takeFromSandbox } from "./take-from-sandbox.ts";
import { type Limit, TurnWatch } from "./turn-watch.ts";

const CANCEL_GRACE_MS = 5000;
/** With these, the agent itself ended the turn. */
const ANSWERED = ["agent-error", "sign-in-required", USAGE_LIMIT];

export interface RunContext extends Observer {
  journal: Journal;
  port: RunPort;
  enclose(role: Role, extras?: Extras): Promise<Enclosure>;
}

/** What a workflow adds to a turn. */
export interface Additions {
  /** Has the last word on the outcome, once all of the agent's processes are gone. */
  judge?(outcome: Outcome): Promise<Outcome>;
  /** Served through the gateway. */
  tools?: ToolSource[];
  /** Folders that the agent may read unasked. */
  readable?: string[];
  /** For the briefing. */
  notes?: string[];
  /** The model must take images, also if the prompt has none. */
  seesImages?: boolean;
  /** What the worktree holds as the turn begins. */
  tree?: string | undefined;
  /** The agent is to propose a plan. This hears each request, since some agents put their plan into one. */
  onPlanning?(request: AgentRequest): void;
}

/** One prompt, in one fresh agent process, from its start until its whole process tree is gone. */
export class AgentTurn {
  readonly #run: RunContext;
  readonly #turn: Turn;
  #manifest: LaunchManifest;
  #additions: Additions = {};
  #agent: Agent | undefined;
  #broker: Broker | undefined;
  #enclosure: Enclosure | undefined;
  #tools: RunTools | undefined;
  readonly #overBudget = new AbortController();
  readonly #stuckAtLimit = new AbortController();
  readonly #watch: TurnWatch;
  readonly #reasons = new Reasons();
  /** Set once the prompt may have been sent. */
  #steering: Steering | undefined;

  constructor(run: RunContext, turn: Turn) {
    this.#run = run;
    this.#turn = turn;
    this.#manifest = turn.manifest;
    this.#watch = new TurnWatch({
      redactor: run.redactor,
      patienceMs: run.settings.timeouts.rateLimit,
      record: (entry) => run.journal.add(entry),
      giveUp: (limit) => this.#stuckAtLimit.abort(this.#limitError(limit)),
    });
  }

  async run(additions: Additions = {}): Promise<Outcome> {
    this.#additions = additions;
    const began = Date.now();
    const { journal } = this.#run;
    const ended = await this.#converse().catch((error: unknown) => outcomeOfError(error, this.#steering !== undefined));
    const stderr = await this.#agent?.end();
    if (stderr && ended.state !== "completed") this.#enclosure?.explain(stderr);
    this.#enclosure?.close();
    for (const path of takeBackFiles(this.#run.worktree)) {
      const text = `The agent edited its copy of your untracked ${path}. Yours is unchanged, and the task keeps the copy.`;
      journal.add({ kind: "agent.notice", payload: { text } });
    }
    await this.#broker?.close("the agent ended");
    await this.#tools?.close();
    await journal.endStreams();
    if (stderr) journal.add({ kind: "agent.stderr", payload: { text: stderr } });
    const isEditing = this.#enclosure && this.#run.settings.sandbox && !this.#manifest.launcher.readOnly;
    if (isEditing) await takeFromSandbox(this.#run.worktree, began, journal);
    const outcome = (await additions.judge?.(ended)) ?? ended;
    journal.add({ kind: "turn.ended", payload: outcome });
    const texts = this.#reasons.takeUntold();
    if (texts.length > 0) journal.add({ kind: "reasons.kept", payload: { texts } });
    await journal.flush();
    return outcome;
  }

  deliver(id: string, resolution: Resolution): void {
    this.#broker?.deliver(id, resolution);
    // It may be for the sandbox's own request, which held up a command.
    this.#watch.onProgress();
  }

  /** Puts a question of Belay's own to the person, while no agent runs. No preset decides it. True for yes. */
  async askPerson(
    subject: { title: string; plan?: string; prompt?: string },
    { yes, no }: { yes: string; no: string },
  ): Promise<boolean> {
    const { port, redactor, worktree, settings, signal } = this.#run;
    this.#broker = new Broker({
      manifest: { ...this.#manifest, settings: { ...settings, approvals: "ask" } },
      boundary: { worktree: worktree.path, home: homedir(), guardedPaths: [], allowHosts: [] },
      ledger: port,
      redactor,
    });
    const asked = this.#broker.ask(yesOrNo(subject, yes, no), new AbortController().signal);
    const answer = await Promise.race([asked, aborted(signal)]);
    return answer?.type === "option" && answer.id === YES;
  }

  /** Tells the agent why a request was rejected, if its turn is in progress. Its `own` request has an answer to carry that. */
  explain(rejection: Rejection, own: boolean): void {
    if (this.#agent && this.#steering?.open) this.#reasons.tell(this.#agent.connection, rejection, own);
  }

  /** Whether a turn is in progress that a follow-up could join. */
  get steerable(): boolean {
    return this.#steering?.open === true && this.#agent?.connection.steer !== undefined;
  }

  async steer(id: string, message: Message): Promise<void> {
    await this.#steering?.send(id, message);
  }

  async #converse(): Promise<Outcome> {
    const { journal, port, redactor } = this.#run;
    if (!this.#run.untouched && !this.#manifest.launcher.readOnly) await followRepository(this.#run.worktree);
    await lendLocalFiles(this.#run.worktree, profileOf(this.#manifest.launcher.runtime));
    const agent = await this.#startVerifiedAgent();
    const { connection, profile } = agent;
    // Only now, because giving up a launch for a new probe ends every process of the run.
    const toolServers = await this.#tools?.connect();
    const { operation, sessionId } = await this.#openSession(agent, toolServers);
    try {
      await applyControls(agent, this.#manifest.settings);
    } finally {
      // Also after a refusal, so that the person can choose again from what there really is.
      const controls = offerControls(connection.controls(), profile, redactor);
      if (controls.length > 0) journal.add({ kind: "controls.observed", payload: { controls }, source: { sessionId } });
    }
    if (operation === "fork") await port.confirmFork();
    const { message, recap } = this.#turn;
    const parts = [...message.parts, ...((operation !== this.#manifest.session && recap) || [])];
    if (!agent.takes(parts) || (this.#additions.seesImages && !connection.takesImages())) {
      const hint = "choose a model that does, then retry.";
      throw new BelayError(
        "images-unsupported",
        `This model of ${profile.label} takes no images, so nothing was sent.`,
        hint,
        { next: step("controls") },
      );
    }
    await agent.attest();
    return this.#prompt(agent, [
      ...parts,
      ...briefing(
        this.#manifest,
        operation,
        [...this.#turn.notes, ...(this.#additions.notes ?? [])],
        this.#additions.onPlanning !== undefined,
      ).map((text) => ({ type: "text", text }) as const),
    ]);
  }

  /** The process that gets the session must be the one that the manifest describes. */
  async #startVerifiedAgent(): Promise<Agent> {
    const { journal, port, redactor, signal } = this.#run;
    const { launcher, runtime, freshProbe, session } = this.#manifest;
    const agent = await this.#startAgent();
    const live = describeRuntime(launcher, await agent.handshake(), redactor);
    if (live.capabilityDigest === runtime.capabilityDigest) return agent;
    if (freshProbe) {
      const message = `${agent.profile.label} offered other capabilities at launch than in the probe just before.`;
      throw new BelayError("capability-drift", message, "if it was being updated, let that finish.");
    }
    await agent.end();
    this.#enclosure?.close();
    await this.#tools?.close();
    this.#manifest = withFreshProbe(this.#manifest, await port.reprobe(this.#manifest, signal));
    journal.add({ kind: "runtime.reprobed", payload: { manifest: this.#manifest } });
    requireOperation(this.#manifest.runtime, session);
    const refusal = this.#additions.readable && whyNoGuides(this.#manifest.runtime);
    if (refusal) throw refusal;
    return this.#startVerifiedAgent();
  }

  async #startAgent(): Promise<Agent> {
    const { journal, port, redactor, signal, processes, worktree } = this.#run;
    const { launcher, settings } = this.#manifest;
    signal.throwIfAborted();
    const { guardedPaths } = profileOf(launcher.runtime);
    const { tools: own = [], readable } = this.#additions;
    const { scratch, forkedIn } = this.#turn;
    const broker = new Broker({
      manifest: this.#manifest,
      boundary: { worktree: worktree.path, home: homedir(), guardedPaths, readable, allowHosts: settings.allowHosts },
      ledger: {
        // What led up to a request is stored before the request is.
        openRequest: (record, resolution) => journal.flush().then(() => port.openRequest(record, resolution)),
        closeRequest: (id, resolution) => port.closeRequest(id, resolution),
      },
      redactor,
      onRejected: (rejection) => this.explain(rejection, true),
    });
    this.#broker = broker;
    const tools = await openTools({
      manifest: this.#manifest,
      own,
      scratch: `${scratch}-tools`,
      agentFolders: this.#turn.agentFolders,
      processes,
      redactor,
      journal,
      ask: (...args) => this.#watch.during(broker.ask(...args)),
      signal: AbortSignal.any([signal, this.#overBudget.signal]),
    });
    this.#tools = tools;
    const enclosure = await this.#run.enclose("agent", {
      aliases: forkedIn ? [forkedIn] : [],
      // Where there can be no alias, an agent may still look where a session worked before it forks it.
      readable: [...(readable ?? []), ...(forkedIn ? [forkedIn] : [])],
      readOnly: launcher.readOnly,
      ...tools.needs,
      folders: [scratch, ...tools.needs.folders],
    });
    this.#enclosure = enclosure;
    let output = "";
    this.#agent = await Agent.start({
      starter: enclosure,
      sandboxed: settings.sandbox !== null,
      launcher,
      cwd: worktree.path,
      scratch,
      repository: worktree.repository.path,
      approvals: settings.approvals,
      processes,
      redactor,
      host: {
        emit: (entry) => {
          this.#watch.onEntry(entry);
          journal.add(entry);
          if (entry.kind === "tool.output") output = entry.payload.text;
          if (entry.kind === "tool.finished") enclosure.explain(output);
          const reason = entry.kind === "usage.updated" && this.#steering && overrun(entry.payload, settings.budget);
          if (reason) this.#overBudget.abort(reason);
        },
        ready: () => journal.ready(),
        ask: (request, withdrawn) => {
          this.#additions.onPlanning?.(request);
          return this.#watch.during(broker.ask(request, withdrawn));
        },
        noteProgress: () => this.#watch.onProgress(),
      },
      onStderr: (text) => this.#watch.onStderr(text),
      chosen: chosenValues(settings, profileOf(launcher.runtime)).map(([key]) => key),
      toolServers: tools.planned,
      beforeEnd: tools.revoke,
      startupMs: settings.timeouts.startup,
      signal,
    });
    return this.#agent;
  }

  async #openSession(
    agent: Agent,
    toolServers: ServerDescriptor[] | undefined,
    operation = this.#manifest.session,
  ): Promise<{ operation: SessionOperation; sessionId: string }> {
    const { journal } = this.#run;
    try {
      const sessionId = await agent.openSession({
        operation,
        sessionId: this.#turn.sessionId,
        costSoFar: this.#turn.sessionCost,
        toolServers,
        directories: this.#additions.readable,
        planning: this.#additions.onPlanning !== undefined,
      });
      journal.add({ kind: "session.opened", payload: { operation }, source: { sessionId } });
      return { operation, sessionId };
    } catch (error) {
      if (operation === "create" || !(error instanceof BelayError && error.code === "agent-error")) throw error;
      if (!this.#turn.recap) {
        throw new BelayError(
          "session-lost",
          error.message,
          "if the agent no longer has the session, go on in a new one.",
          { option: "newSession" },
        );
      }
      // Some agents save a session only once a turn has completed in it.
      journal.add({ kind: "session.lost", payload: { reason: error.message } });
      return this.#openSession(agent, toolServers, "create");
    }
  }

  async #prompt(agent: Agent, parts: PromptPart[]): Promise<Outcome> {
    const { journal, settings } = this.#run;
    const signal = AbortSignal.any([this.#run.signal, this.#overBudget.signal, this.#stuckAtLimit.signal]);
    signal.throwIfAborted();
    // On the disk before it leaves, so that after any crash the prompt counts as sent and is never sent again.
    journal.add({
      kind: "prompt.sent",
      payload: { attachments: this.#manifest.attachments, tree: this.#additions.tree },
    });
    await journal.flush();
    const steering = new Steering(agent, journal);
    this.#steering = steering;

    this.#tools?.activate();
    this.#watch.start();
    const reply = agent.explained(this.#promptUntilTold(agent, parts, signal).finally(this.#tools?.revoke));
    const end = await within(settings.timeouts.turn, reply, signal)
      .finally(() => this.#watch.stop())
      .catch(async (error: unknown) => {
        steering.open = false;
        if (ANSWERED.includes(toProblem(error).code)) await steering.returnUnread();
        const limit = isUnexplained(error) && this.#watch.currentLimit();
        throw limit ? this.#limitError(limit) : error;
      });
    this.#tools?.revoke();
    steering.open = false;
    if (end !== TIMED_OUT && end !== undefined) {
      await steering.returnUnread();
      await this.#broker?.close("the turn ended");
      await agent.finish();
      return this.#outcomeOf(end, agent);
    }

    // The cancel goes first: an agent that is told "cancelled" before it would carry on with its next step.
    agent.connection.cancel();
    await this.#broker?.close("the run was stopped");
    // A turn that fails after its cancel is ended like one that does not answer.
    const late = await within(CANCEL_GRACE_MS, reply).catch((): typeof TIMED_OUT => TIMED_OUT);
    if (late !== TIMED_OUT) {
      await agent.finish();
      await steering.returnUnread().catch(ignore("a steer whose fate is unknown is never sent again"));
      // Some agents report usage only with their last word. A turn that ended by itself was not stopped by its budget.
      if (late.state === "completed" && this.#overBudget.signal.aborted) return this.#outcomeOf(late, agent);
    }
    const overdue = `The turn ran past the limit of ${formatDuration(settings.timeouts.turn)}.`;
    const cause =
      end === TIMED_OUT
        ? new BelayError("turn-timeout", agent.withLastWords(overdue), "new tasks take a longer `timeouts.turn`.")
        : signal.reason;
    // A stop reason would say that the session holds this turn, which a limit may have kept from starting.
    const stopReason = late === TIMED_OUT || this.#stuckAtLimit.signal.aborted ? null : late.stopReason;
    return { ...outcomeOfError(cause, true), stopReason };
  }

  async #promptUntilTold(agent: Agent, parts: PromptPart[], signal: AbortSignal): Promise<TurnEnd> {
    const { journal } = this.#run;
    const end = await agent.connection.prompt(parts);
    const cutShort = end.state === "interrupted" && this.#broker?.lastWasRejected === true;
    const mayGoOn = !signal.aborted && this.#steering?.open && (cutShort || end.state === "completed");
    const text = mayGoOn && (await this.#reasons.promptAfter(cutShort));
    if (!text) return end;
    journal.add({ kind: "reasons.sent", payload: { text } });
    await journal.flush();
    return signal.aborted ? end : this.#promptUntilTold(agent, [{ type: "text", text }], signal);
  }

  #limitError(limit: Limit): BelayError {
    const text = this.#run.redactor.report(limit.text);
    return usageLimit(profileOf(this.#manifest.launcher.runtime), { ...limit, text });
  }

  #outcomeOf(end: TurnEnd, agent: Agent): Outcome {
    const limit = STOP_REASONS.includes(end.stopReason) ? this.#watch.limitOfEmptyTurn() : this.#watch.currentLimit();
    if (limit) return outcomeOfError(this.#limitError(limit), true);
    const outcome = outcomeOfTurn(end, this.#broker?.lastWasRejected ?? false, (message) =>
      agent.withLastWords(message),
    );
    const { aborted, reason } = this.#overBudget.signal;
    return aborted ? { ...outcome, error: outcome.error ?? toProblem(reason) } : outcome;
  }
}
