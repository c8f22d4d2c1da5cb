import { libraryOn } from "../library/library.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import { commentsOn, markViewed } from "../store/comments.ts";
import { lastCursor, readEvents, readEventsBefore } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, updateTask } from "../store/tasks.ts";
import { rewriteBacklog } from "../tasks/backlog.ts";
import { dropComment, saveComment } from "../tasks/comments.ts";
import { lastRound } from "../tasks/feedback.ts";
import { viewBlob, viewFiles } from "../tasks/files.ts";
import { examineSandbox } from "../tasks/sandbox.ts";
import { viewTask } from "../tasks/view.ts";
import { findConflicts } from "../workflows/conflicts.ts";
import { exportToZip } from "../workflows/design/export.ts";
import { type Cards, cardsAfter } from "./cards.ts";
import { detailOf, folderOf, reportRepository, setupOf, toolCallOf } from "./details.ts";
import { describeApi } from "./openapi.ts";
import type { Replies } from "./replies.ts";
import type { Parsed, Route, StreamRoute } from "./routes.ts";
import type { Feed } from "./stream.ts";

/** Each pair of them may take a trial merge. */
const COMPARED_TASKS = 20;

/** `signal` aborts if the caller goes away. Whatever changes a task goes on regardless. */
export type Handlers = {
  [R in Route]: (
    input: Parsed<R>,
    signal: AbortSignal,
  ) => R extends StreamRoute ? Feed<Replies[R]> : Replies[R] | Promise<Replies[R]>;
};

export interface Served {
  store: Store;
  cards: Cards;
  token: string;
  /** The repository that the board was started in. */
  repository: string | undefined;
}

export function handlersFor({ store, cards, token, repository: here }: Served): Handlers {
  const belay = libraryOn(store);
  const { previews, discussions, designs } = belay;
  const find = (task: string): TaskRecord => getTask(store, task);
  const done = (): Record<string, never> => ({});

  return {
    "GET /openapi.json": describeApi,
    "POST /token": () => ({ token }),
    "GET /setup": () => setupOf(store, cards.current().cards, here),
    "GET /repository": ({ path }) => reportRepository(path),
    "GET /runtimes/{runtime}": async ({ runtime }) => (await belay.runtimes(runtime))[0] as RuntimeReport,
    "GET /sandbox": () => examineSandbox(store),
    "GET /cluster": belay.cluster,
    "GET /cards": () => cards.current(),
    "GET /changes": ({ after = cards.current().cursor }) => ({ after, read: (cursor) => cardsAfter(store, cursor) }),
    "GET /events": ({ task, after = lastCursor(store), omit }) => {
      const id = task === undefined ? null : find(task).id;
      return {
        after,
        read: (cursor) => readEvents(store, id, cursor, omit).map((data) => ({ cursor: data.cursor, data })),
      };
    },
    "GET /conflicts": (_, signal) => {
      const open = cards
        .current()
        .cards.filter(({ kind, phase, busy }) => kind === "task" && !busy && ["in-progress", "review"].includes(phase));
      return findConflicts(
        store,
        open.slice(0, COMPARED_TASKS).map(({ id }) => find(id)),
        signal,
      );
    },
    "GET /inbox": belay.inbox,
    "POST /requests/{request}/decision": ({ request, decision }) => belay.decide(request, decision),
    "POST /refinements": (options, signal) => belay.refine({ ...options, cwd: folderOf(options.repository), signal }),
    "POST /races": (options) => belay.race({ ...options, cwd: folderOf(options.repository) }),
    "POST /gc": () => belay.gc(),
    "GET /tasks": belay.tasks,
    "POST /tasks": (options) => belay.run({ ...options, cwd: folderOf(options.repository) }),
    "GET /tasks/{task}": ({ task }) => belay.task(task),
    "GET /tasks/{task}/detail": ({ task }) => detailOf(store, find(task)),
    "DELETE /tasks/{task}": ({ task }) => belay.remove(task),
    "GET /tasks/{task}/brief": ({ task }) => viewTask(store, find(task), "listed"),
    "GET /tasks/{task}/events": ({ task, before = Number.MAX_SAFE_INTEGER, omit = [] }) =>
      readEventsBefore(store, find(task).id, before, omit),
    "GET /tasks/{task}/tool-call": ({ run, id }) => toolCallOf(store, run, id),
    "GET /tasks/{task}/check-output": ({ task }) =>
      [...lastRound(store, find(task).id).outputs].map(([name, output]) => ({ name, output })),
    "GET /tasks/{task}/diff": ({ task }) => viewFiles(store, find(task)),
    "GET /tasks/{task}/blobs/{blob}": async ({ task, blob }) => ({ text: await viewBlob(store, find(task), blob) }),
    "PUT /tasks/{task}/viewed": ({ task, path, version }) => {
      markViewed(store, find(task).id, path, version);
      return done();
    },
    "GET /tasks/{task}/comments": ({ task }) => commentsOn(store, find(task).id),
    "POST /tasks/{task}/comments": ({ task, ...comment }) => saveComment(store, find(task).id, comment),
    "DELETE /tasks/{task}/comments/{comment}": ({ task, comment }) => {
      dropComment(store, find(task).id, comment);
      return done();
    },
    "GET /tasks/{task}/controls": ({ task }) => belay.controls(task),
    "PUT /tasks/{task}/controls": ({ task, ...change }) => belay.setControl(task, change),
    "GET /tasks/{task}/rank": ({ task }) => belay.rank(task),
    "GET /tasks/{task}/receipt": ({ task }) => belay.receipt(task),
    "PUT /tasks/{task}/prompt": ({ task, prompt }) => rewriteBacklog(store, find(task), prompt).then(done),
    "PUT /tasks/{task}/dismissed": ({ task, run }) => {
      updateTask(store, find(task).id, { dismissed: run });
      return done();
    },
    "POST /tasks/{task}/start": ({ task }) => belay.start(task),
    "POST /tasks/{task}/send": ({ task, prompt, ...options }) => belay.send(task, prompt, options),
    "POST /tasks/{task}/retry": ({ task, ...options }) => belay.retry(task, options),
    "POST /tasks/{task}/stop": ({ task }) => belay.stop(task),
    "POST /tasks/{task}/fork": ({ task, prompt, ...options }) => belay.fork(task, prompt, options),
    "POST /tasks/{task}/set": ({ task, ...changes }) => belay.set(task, changes),
    "POST /tasks/{task}/rewind": ({ task, run }) => belay.rewind(task, run),
    "POST /tasks/{task}/update": ({ task, ...options }) => belay.update(task, options),
    "POST /tasks/{task}/check": ({ task, ...options }) => belay.check(task, options),
    "POST /tasks/{task}/review": ({ task, ...options }) => belay.review(task, options),
    "POST /tasks/{task}/accept": ({ task, ...options }) => belay.accept(task, options),
    "POST /tasks/{task}/merge": ({ task, ...options }) => belay.merge(task, options),
    "POST /tasks/{task}/pr": ({ task, ...options }) => belay.pr(task, options),
    "POST /tasks/{task}/follow": ({ task }) => belay.followPr(task),
    "GET /tasks/{task}/recipe": ({ task }) => previews.recipe(task),
    "PUT /tasks/{task}/recipe": ({ task, yaml }) => previews.save(task, yaml),
    "POST /tasks/{task}/recipe-draft": ({ task, ...choice }, signal) => previews.draft(task, { ...choice, signal }),
    "GET /tasks/{task}/preview": ({ task }) => previews.get(task),
    "POST /tasks/{task}/preview": ({ task, approve }) => previews.start(task, { approve }),
    "DELETE /tasks/{task}/preview": ({ task }) => previews.stop(task),
    "DELETE /tasks/{task}/preview/start": ({ task }) => previews.stop(task, { starting: true }),
    "GET /discussions": discussions.list,
    "POST /discussions": (options) =>
      discussions.ask({
        ...options,
        cwd: (options.task ?? options.discussion) ? undefined : folderOf(options.repository ?? ""),
      }),
    "GET /discussions/{discussion}": ({ discussion }) => discussions.get(discussion),
    "DELETE /discussions/{discussion}": ({ discussion }) => discussions.remove(discussion).then(done),
    "POST /discussions/{discussion}/stop": ({ discussion }) => discussions.stop(discussion),
    "GET /designs": designs.list,
    "POST /designs": (options) => designs.start(options),
    "GET /designs/{design}": ({ design }) => designs.get(design),
    "POST /designs/{design}/canvas": ({ design }) => designs.open(design),
    "POST /designs/{design}/restore": ({ design, revision }) => designs.restore(design, revision),
    "GET /designs/{design}/export": async ({ design, revision }) => ({
      zip: (await exportToZip(store, find(design), revision)).toString("base64"),
    }),
  };
}
