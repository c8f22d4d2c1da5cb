import type { PromptResponse, SessionConfigOption, StopReason } from "@agentclientprotocol/sdk";
import { logged } from "../diagnostics/log.ts";
import type { ControlValue } from "../model/control.ts";
import { BelayError, isRefusal, toError } from "../model/error.ts";
import type { Task } from "../model/task.ts";
import { INVALID_REQUEST, RpcError } from "../runtimes/json-rpc.ts";
import { card } from "./cards.ts";
import { findCommand, forAgent, listCommands } from "./commands.ts";
import type { SessionContext } from "./context.ts";
import type { Draft } from "./draft.ts";
import { explain } from "./errors.ts";
import { FollowUps } from "./follow-ups.ts";
import { Follower } from "./follower.ts";
import { readChoice, toOption } from "./options.ts";
import type { PromptBlock } from "./params.ts";
import { type Message, readMessage } from "./prompt.ts";
import { taskOfSession, tieSession } from "./session-ids.ts";

const OWN_STOP_REASONS: StopReason[] = ["max_tokens", "max_turn_requests", "refusal"];

export interface Opening {
  id: string;
  cwd: string;
  /** The user's checkouts that a link may point into. */
  checkouts: string[];
  draft: Draft;
  /** The editor named MCP servers. */
  hasServers: boolean;
}

/** One conversation in the editor. It is a draft until its first prompt, and a task from then on. */
export class Session {
  readonly #context: SessionContext;
  readonly #opening: Opening;
  /** What the editor was last sent, by the kind of update. */
  readonly #announced = new Map<string, string>();
  #follower: Follower | undefined;
  #followUps: FollowUps | undefined;
  #turn: AbortController | undefined;
  #stopping: Promise<unknown> | undefined;
  #mustExplainServers: boolean;

  constructor(context: SessionContext, opening: Opening) {
    this.#context = context;
    this.#opening = opening;
    this.#mustExplainServers = opening.hasServers;
  }

  async replay(task: Task): Promise<void> {
    await (await this.#attach(task)).replay();
  }

  /** Sends what an editor takes only once it has the session. */
  async begin(): Promise<void> {
    void this.#follower?.watch();
    await this.#refresh();
    await this.readCatalogue();
  }

  /** Offers the models of a draft's runtime, once they are known. */
  async readCatalogue(): Promise<void> {
    if (this.#follower) return;
    await this.#opening.draft.readCatalogue();
    await this.#refresh();
  }

  /** For a reply, after which the editor has them. */
  async options(): Promise<SessionConfigOption[]> {
    const options = await this.#currentOptions();
    this.#isNews("options", options);
    return options;
  }

  async choose(id: string, given: ControlValue): Promise<void> {
    const { belay } = this.#context;
    const { draft } = this.#opening;
    if (this.#follower) {
      const { taskId: task, controls, revision } = await belay.call("controls", { task: this.#follower.taskId });
      const [, value] = readChoice(controls, id, given);
      await belay.call("setControl", { task, id, value, revision });
      return;
    }
    if (this.#turn) throw new BelayError("task-busy", "The task is starting.", "choose again when the turn has ended.");
    if (!draft.controls.some((control) => control.id === id)) await draft.readCatalogue();
    draft.choose(...readChoice(draft.controls, id, given));
  }

  async prompt(blocks: PromptBlock[]): Promise<PromptResponse> {
    if (this.#turn) throw new RpcError(INVALID_REQUEST, "The session is still answering a prompt. Wait, or cancel it.");
    this.#turn = new AbortController();
    const { signal } = this.#turn;
    try {
      const stopReason = await this.#answer(blocks, signal);
      return { stopReason: signal.aborted ? "cancelled" : stopReason };
    } catch (error) {
      if (signal.aborted) return { stopReason: "cancelled" };
      throw error;
    } finally {
      // A stop that is still on its way would hit the next turn.
      await this.#stopping;
      this.#turn = undefined;
    }
  }

  async cancel(): Promise<void> {
    this.#turn?.abort();
    await this.#stop();
  }

  async #answer(blocks: PromptBlock[], signal: AbortSignal): Promise<StopReason> {
    const { update } = this.#context;
    if (this.#mustExplainServers) {
      this.#mustExplainServers = false;
      const why =
        "They would bypass Belay's gateway. List those that it should have under toolServers in its settings.";
      await update(card("the editor's MCP servers are not given to the agent", why));
    }
    await this.#adoptTask();
    const worktree = this.#follower?.worktree ?? [];
    const message = readMessage(blocks, [worktree, this.#opening.checkouts].flat());
    const command = findCommand(message.prompt);
    const earlier = this.#follower?.reported;
    const started = await (command ? this.#obey(command, signal) : this.#send(message, signal));
    const follower = this.#follower;
    if (!started || !follower) return "end_turn";

    if (signal.aborted) void this.#stop();
    if (started.waiting) await update(card(started.waiting));
    await follower.untilRest();
    const task = follower.reported && follower.reported !== earlier ? follower.reported : await follower.report();
    await this.#refresh();
    // The report says how a command went.
    if (command) return "end_turn";
    await this.#followUps?.conclude(signal.aborted);
    return stopReasonOf(task);
  }

  /** A refusal is a command's answer, and no fault of the protocol. */
  async #obey(command: NonNullable<ReturnType<typeof findCommand>>, signal: AbortSignal): Promise<Task | undefined> {
    const { update, wording } = this.#context;
    try {
      if (!this.#follower) throw new BelayError("usage", "This session has no task yet.", "send a prompt first.");
      return await command({ ...this.#context, task: this.#follower.taskId, signal });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const { message, hint } = explain(error, wording);
      await update(card(`refused. ${message}`, hint, { status: "failed" }));
      return undefined;
    }
  }

  async #send({ prompt, attachments }: Message, signal: AbortSignal): Promise<Task> {
    const message = { prompt: forAgent(prompt), attachments };
    if (!this.#followUps) return this.#start(message, signal);
    return this.#followUps.send({ ...message, plan: this.#opening.draft.options.plan }, signal);
  }

  async #start(message: Message, signal: AbortSignal): Promise<Task> {
    const { belay, update } = this.#context;
    const { id, cwd, draft } = this.#opening;
    const task = await belay.call("run", { ...draft.options, ...message, cwd }, signal);
    tieSession(belay.store.home, id, task.id);
    const follower = await this.#attach(task);
    for (const warning of task.warnings) await update(card(warning));
    void follower.watch();
    return task;
  }

  /** Another editor may have the same session, and have sent its first prompt. */
  async #adoptTask(): Promise<void> {
    const { belay } = this.#context;
    const task = !this.#follower && taskOfSession(belay.store.home, this.#opening.id);
    if (!task) return;
    await this.replay(await belay.call("show", { task }));
    await this.begin();
  }

  async #attach({ id, title }: Task): Promise<Follower> {
    const follower = new Follower(this.#context, id, {
      isPrompting: () => this.#turn !== undefined,
      refresh: () => this.#refresh(),
    });
    this.#follower = follower;
    this.#followUps = new FollowUps(this.#context, id);
    await this.#context.update({ sessionUpdate: "session_info_update", title: `${title} (${id})` });
    return follower;
  }

  #stop(): Promise<unknown> {
    const { belay, update, wording } = this.#context;
    const follower = this.#follower;
    const stop = async (): Promise<void> => {
      if (!follower) return;
      follower.requests.isStopping = true;
      try {
        // A stop also ends what Belay does with an idle task, such as following its pull request.
        if (!(await follower.isAtRest())) await belay.call("stop", { task: follower.taskId });
      } catch (error) {
        const { message, hint } = explain(error, wording);
        await update(card(message, hint, { status: "failed" }));
      } finally {
        follower.requests.isStopping = false;
      }
    };
    this.#stopping = Promise.resolve(this.#stopping).then(stop).catch(logged("stopping a run for an editor"));
    return this.#stopping;
  }

  async #currentOptions(): Promise<SessionConfigOption[]> {
    const { belay, abilities } = this.#context;
    const task = this.#follower?.taskId;
    const { controls } = task ? await belay.call("controls", { task }) : this.#opening.draft;
    return controls.map((control) => toOption(control, abilities));
  }

  async #refresh(): Promise<void> {
    const { belay, update } = this.#context;
    const { cwd, draft } = this.#opening;
    const about = { task: this.#follower?.taskId, cwd, runtime: draft.options.runtime };
    const offered = await belay.call("completions", { word: "/", ...about });
    const availableCommands = listCommands(
      offered.map(({ text, description }) => ({ name: text.slice(1), description: description ?? "" })),
    );
    if (this.#isNews("commands", availableCommands))
      await update({ sessionUpdate: "available_commands_update", availableCommands });
    const configOptions = await this.#currentOptions();
    if (this.#isNews("options", configOptions)) await update({ sessionUpdate: "config_option_update", configOptions });
  }

  /** Whether the editor lacks this. From here on it counts as sent. */
  #isNews(kind: string, value: unknown): boolean {
    const earlier = this.#announced.get(kind);
    this.#announced.set(kind, JSON.stringify(value));
    return earlier !== this.#announced.get(kind);
  }
}

/** A failed check is a result, which the report gives. A turn that failed is an error. */
function stopReasonOf({ run }: Task): StopReason {
  if (run?.state === "interrupted") return "cancelled";
  if (!run || run.state === "completed") return "end_turn";
  const own = OWN_STOP_REASONS.find((reason) => reason === run.stopReason);
  if (!own && run.error) throw toError(run.error);
  return own ?? "end_turn";
}
