import { setTimeout as sleep } from "node:timers/promises";
import { logError } from "../diagnostics/log.ts";
import type { Event, JournalEvent } from "../model/event.ts";
import type { Feed } from "../model/feed.ts";
import type { Task } from "../model/task.ts";
import { readFeed } from "../scheduler/wait.ts";
import { worktreePath } from "../store/paths.ts";
import type { SessionContext } from "./context.ts";
import { reportOn } from "./report.ts";
import { Requests } from "./requests.ts";
import { Updates } from "./updates.ts";

/** How soon an idle session notices a run that was started elsewhere. */
const IDLE_POLL_MS = 1000;

interface Owner {
  /** Whether a prompt from this editor is under way. */
  isPrompting(): boolean;
  /** The controls or the slash commands may have changed. */
  refresh(): Promise<void>;
}

/** Shows the editor each event of a task once and in order, whoever started the run. */
export class Follower {
  readonly taskId: string;
  readonly worktree: string;
  readonly requests: Requests;
  /** The task as it was last reported. */
  reported: Task | undefined;
  readonly #context: SessionContext;
  readonly #owner: Owner;
  readonly #updates: Updates;
  #feed: Feed<JournalEvent> | undefined;
  #cursor = 0;
  #hasNews = false;
  #typedRun: string | undefined;
  #following: Promise<unknown> = Promise.resolve();

  constructor(context: SessionContext, taskId: string, owner: Owner) {
    this.taskId = taskId;
    this.worktree = worktreePath(context.belay.store, taskId);
    this.#context = context;
    this.#owner = owner;
    this.#updates = new Updates(this.worktree);
    this.requests = new Requests(context, this.worktree);
  }

  /** Sends the conversation so far, and asks nothing. */
  async replay(): Promise<void> {
    for await (const event of this.#events(false)) await this.#send(event);
    if (await this.isAtRest()) await this.report();
  }

  /** Resolves once the task is at rest, and the editor has all its events and the report. */
  untilRest(): Promise<void> {
    const pass = this.#following.then(async () => {
      for await (const event of this.#events(true)) await this.#attend(event);
      if (this.#hasNews) await this.report();
    });
    // Its caller gets the error.
    this.#following = pass.catch(() => {});
    return pass;
  }

  /** Takes up the requests that are pending, and follows every run until the session is closed. */
  async watch(): Promise<void> {
    const { belay, closed } = this.#context;
    try {
      for (const request of await belay.call("inbox", {}))
        if (request.taskId === this.taskId) this.requests.open(request);
    } catch (error) {
      logError("reading the requests for an editor", error);
    }
    while (!closed.aborted) {
      try {
        await this.untilRest();
      } catch (error) {
        if (!closed.aborted) logError("following a task for an editor", error);
      }
      await sleep(IDLE_POLL_MS, undefined, { ref: false });
    }
  }

  async isAtRest(): Promise<boolean> {
    return (await this.#open()).isOver?.() ?? true;
  }

  async report(): Promise<Task> {
    const { belay, wording, update } = this.#context;
    this.#hasNews = false;
    const task = await belay.call("show", { task: this.taskId });
    await update(reportOn(task, wording));
    this.reported = task;
    return task;
  }

  async #open(): Promise<Feed<JournalEvent>> {
    this.#feed ??= await this.#context.belay.call("events", { task: this.taskId, after: 0 });
    return this.#feed;
  }

  async *#events(follow: boolean): AsyncGenerator<Event> {
    const { belay, closed } = this.#context;
    const feed = { ...(await this.#open()), after: this.#cursor };
    for await (const { cursor, event } of readFeed(belay.store, feed, { follow, signal: closed })) {
      this.#cursor = cursor;
      this.#hasNews ||= event.kind === "run.ended";
      yield event;
    }
  }

  async #attend(event: Event): Promise<void> {
    const { belay } = this.#context;
    if (event.kind === "run.started" && this.#owner.isPrompting() && event.payload.actor?.name === belay.actor.name)
      this.#typedRun = event.runId;
    if (event.kind === "request.closed" && (await this.requests.close(event.payload))) return;
    await this.#send(event);
    if (event.kind === "request.opened") this.requests.open(await belay.call("request", { request: event.payload.id }));
    if (["controls.observed", "commands.offered", "task.changed"].includes(event.kind)) await this.#owner.refresh();
  }

  async #send(event: Event): Promise<void> {
    for (const update of this.#updates.after(event, event.runId === this.#typedRun)) await this.#context.update(update);
  }
}
