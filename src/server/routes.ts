import * as z from "zod";
import { DISCUSSION_MODES } from "../model/discussion.ts";
import type { EventKind } from "../model/event.ts";
import { APPROVAL_PRESETS, SANDBOX_MODES } from "../model/task.ts";
import type { Replies } from "./replies.ts";

export type Route = Exclude<keyof Replies, "refusal">;

export interface RouteSpec<Shape extends z.ZodRawShape = z.ZodRawShape> {
  summary: string;
  /** The path's parameters, with those of the query or the fields of the body. */
  input: z.ZodObject<Shape>;
  /** `once` needs an Idempotency-Key, because a repeat would make or send something again. */
  mode?: "once" | "stream";
}

function route<Shape extends z.ZodRawShape>(summary: string, shape: Shape, mode?: RouteSpec["mode"]): RouteSpec<Shape> {
  return { summary, input: z.strictObject(shape), mode };
}

const name = z.string().min(1).max(4096);
const flag = z.boolean().optional();
const whole = z.coerce.number<number>().int().nonnegative();
const omit = z
  .string()
  .describe("Kinds of event to leave out, with commas between them.")
  .transform((kinds) => kinds.split(",") as EventKind[])
  .optional();
const attachments = z
  .array(z.strictObject({ name, content: z.base64().transform((text) => Buffer.from(text, "base64")) }))
  .optional();
const value = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);

const task = { task: name };
const [discussion, design] = [{ discussion: name }, { design: name }];
const model = { model: name.optional(), effort: name.optional() };
const agent = { runtime: name.optional(), ...model };
const prompting = { repository: name, prompt: z.string(), attachments, sandbox: z.enum(SANDBOX_MODES).optional() };
const running = {
  ...prompting,
  base: name.optional(),
  from: name.optional(),
  approvals: z.enum(APPROVAL_PRESETS).optional(),
  checks: z.array(z.string()).optional(),
  after: z.array(name).optional(),
  remote: flag,
  fix: z.number().optional(),
  maxTokens: z.number().optional(),
  maxCost: z.number().optional(),
};
const accepting = {
  ...task,
  force: flag,
  tree: name.describe("The tree that was looked at. Any other is refused.").optional(),
};
const delivering = { ...accepting, into: name.optional(), message: z.string().optional(), verify: flag, squash: flag };

export const ROUTES = {
  "GET /openapi.json": route("This document", {}),
  "POST /token": route("Exchange the one-time ticket of an opened browser for the token", {}),
  "GET /setup": route("Repositories, runtimes and defaults for a new task", {}),
  "GET /repository": route("A repository's branches and checks", { path: name }),
  "GET /runtimes/{runtime}": route("Try a runtime as far as an open session", { runtime: name }),
  "GET /sandbox": route("Whether new tasks will be confined", {}),
  "GET /cluster": route("The workers, and the remote runs that wait for one", {}),
  "GET /cards": route("Every task in brief, and the cursor to follow changes from", {}),
  "GET /changes": route("Each task's card whenever it changes", { after: whole.optional() }, "stream"),
  "GET /events": route(
    "The journal of one task or of all",
    { task: name.optional(), after: whole.optional(), omit },
    "stream",
  ),
  "GET /conflicts": route("Conflicts of the 20 newest idle tasks that are in progress or in review", {}),
  "GET /inbox": route("Pending requests, oldest first", {}),
  "POST /requests/{request}/decision": route("Decide a request", {
    request: name,
    decision: z.discriminatedUnion("type", [
      z.strictObject({ type: z.literal("approve"), option: z.string().optional(), always: flag }),
      z.strictObject({ type: z.literal("reject"), option: z.string().optional(), reason: z.string().optional() }),
      z.strictObject({ type: z.literal("answer"), values: z.record(z.string(), value) }),
    ]),
  }),
  "POST /refinements": route("Have an agent turn a rough request into a prompt", { ...prompting, ...agent }, "once"),
  "POST /races": route("Make one task for each runtime", { ...running, ...model, runtimes: z.array(name) }, "once"),
  "POST /gc": route("Reclaim the disk of merged tasks", {}),
  "GET /tasks": route("Tasks, newest first", { limit: whole.optional() }),
  "POST /tasks": route(
    "Make a task, and run it or leave it in the backlog",
    { ...running, ...agent, backlog: flag },
    "once",
  ),
  "GET /tasks/{task}": route("A task, judged against its worktree as it is now", task),
  "GET /tasks/{task}/detail": route("The same with its plan and settings, and without the agent's answer", task),
  "DELETE /tasks/{task}": route("Save a task's files under a ref, then remove it", task),
  "GET /tasks/{task}/brief": route("A task as it is listed", task),
  "GET /tasks/{task}/events": route("The last page of the journal, or the one before a cursor", {
    ...task,
    before: whole.optional(),
    omit,
  }),
  "GET /tasks/{task}/tool-call": route("What one tool call printed and changed", {
    ...task,
    run: name,
    id: z.string(),
  }),
  "GET /tasks/{task}/check-output": route("How each check's output ended, the last time that it ran", task),
  "GET /tasks/{task}/diff": route("The task's changes, file by file", task),
  "GET /tasks/{task}/blobs/{blob}": route("One side of a changed file", {
    ...task,
    blob: z.string().regex(/^[0-9a-f]{7,64}$/),
  }),
  "PUT /tasks/{task}/viewed": route("Mark a version of a file as seen, or with null as not", {
    ...task,
    path: name,
    version: name.nullable(),
  }),
  "GET /tasks/{task}/comments": route("Line comments that are not sent yet", task),
  "POST /tasks/{task}/comments": route(
    "Save a line comment",
    {
      ...task,
      path: name,
      side: z.enum(["old", "new"]),
      line: z.int().positive(),
      excerpt: z.string().max(1000),
      text: z.string().trim().min(1).max(65_536),
    },
    "once",
  ),
  "DELETE /tasks/{task}/comments/{comment}": route("Delete a line comment", { ...task, comment: name }),
  "GET /tasks/{task}/controls": route("The session's controls", task),
  "PUT /tasks/{task}/controls": route("Change a control for the next turn", {
    ...task,
    id: name,
    value: z.union([z.string(), z.boolean()]).nullable(),
    revision: z.int(),
  }),
  "GET /tasks/{task}/rank": route("The tasks of this one's race, best first", task),
  "GET /tasks/{task}/receipt": route("The task's evidence as one document", task),
  "PUT /tasks/{task}/prompt": route("Replace the prompt of a task in the backlog", { ...task, prompt: z.string() }),
  "PUT /tasks/{task}/dismissed": route("Take a run's failure out of the inbox", { ...task, run: name }),
  "POST /tasks/{task}/start": route("Start a task from the backlog", task, "once"),
  "POST /tasks/{task}/send": route(
    "Follow up, with any findings, failed checks and line comments",
    {
      ...task,
      prompt: z.string().default(""),
      attachments,
      steer: flag,
      newSession: flag,
      findings: z.union([z.literal("all"), z.array(z.int())]).optional(),
      failedChecks: flag,
      unsent: flag,
      comments: z.array(name).optional(),
    },
    "once",
  ),
  "POST /tasks/{task}/retry": route("Send again what did not complete", { ...task, newSession: flag }, "once"),
  "POST /tasks/{task}/stop": route("Stop the task's run", task),
  "POST /tasks/{task}/fork": route(
    "Make a task from this one",
    { ...task, ...agent, prompt: z.string().optional(), newSession: flag },
    "once",
  ),
  "POST /tasks/{task}/set": route("Change the task", { ...task, dropUnsent: flag }, "once"),
  "POST /tasks/{task}/rewind": route(
    "Restore the files that a run left, or with `undo` take that back",
    { ...task, run: name },
    "once",
  ),
  "POST /tasks/{task}/update": route(
    "Move the task onto its branch's newest commit",
    { ...task, onto: name.optional() },
    "once",
  ),
  "POST /tasks/{task}/check": route("Run the checks again", { ...task, prove: flag, updateSettings: flag }),
  "POST /tasks/{task}/review": route("Have an agent review the changes", { ...task, ...agent }, "once"),
  "POST /tasks/{task}/accept": route("Accept the task's files", accepting),
  "POST /tasks/{task}/merge": route("Commit the task onto its branch", delivering),
  "POST /tasks/{task}/pr": route("Push the task, and open a draft pull request", delivering),
  "POST /tasks/{task}/follow": route("Read the pull request's state again", task),
  "GET /tasks/{task}/recipe": route("The preview recipe of the task's repository, and whether it is approved", task),
  "PUT /tasks/{task}/recipe": route("Write the repository's first preview recipe", { ...task, yaml: z.string() }),
  "POST /tasks/{task}/recipe-draft": route("Have an agent draft a preview recipe", { ...task, ...agent }, "once"),
  "GET /tasks/{task}/preview": route("The preview's state, address and output", task),
  "POST /tasks/{task}/preview": route("Start or restart the preview, approving the recipe of this digest", {
    ...task,
    approve: name.optional(),
  }),
  "DELETE /tasks/{task}/preview": route("Stop the preview", task),
  "DELETE /tasks/{task}/preview/start": route("Stop a start in progress, and leave what serves", task),
  "GET /discussions": route("Discussions, newest first", {}),
  "POST /discussions": route(
    "Ask a question about a repository or a task, or in an earlier discussion",
    {
      ...prompting,
      ...model,
      repository: name.optional(),
      task: name.optional(),
      discussion: name.optional(),
      mode: z.enum(DISCUSSION_MODES).optional(),
      runtimes: z.array(name).optional(),
    },
    "once",
  ),
  "GET /discussions/{discussion}": route("A discussion with its messages", discussion),
  "DELETE /discussions/{discussion}": route("Remove a discussion", discussion),
  "POST /discussions/{discussion}/stop": route("Stop a discussion's agents", discussion),
  "GET /designs": route(
    "Designs, newest first. The routes that send to, stop and remove a task take their ids too",
    {},
  ),
  "POST /designs": route(
    "Make a design",
    { ...agent, prompt: z.string(), attachments, approvals: running.approvals, sandbox: prompting.sandbox },
    "once",
  ),
  "GET /designs/{design}": route("A design with its revisions", design),
  "POST /designs/{design}/canvas": route("Serve the design's canvas, if it is not served", design),
  "POST /designs/{design}/restore": route(
    "Make an earlier revision the newest",
    { ...design, revision: z.int() },
    "once",
  ),
  "GET /designs/{design}/export": route("A revision's files as a ZIP archive, in Base64", {
    ...design,
    revision: whole,
  }),
} satisfies Record<Route, RouteSpec>;

/** These serve the board's own pages, and change with them. */
export const INTERNAL: Route[] = [
  "POST /token",
  "GET /setup",
  "GET /repository",
  "GET /sandbox",
  "GET /cards",
  "GET /changes",
  "GET /tasks/{task}/detail",
  "GET /tasks/{task}/diff",
  "GET /tasks/{task}/check-output",
  "GET /tasks/{task}/brief",
  "GET /tasks/{task}/tool-call",
  "GET /tasks/{task}/blobs/{blob}",
  "PUT /tasks/{task}/viewed",
  "PUT /tasks/{task}/dismissed",
  "DELETE /tasks/{task}/preview/start",
];

export type Input<R extends Route> = z.input<(typeof ROUTES)[R]["input"]>;
export type Parsed<R extends Route> = z.output<(typeof ROUTES)[R]["input"]>;
export type StreamRoute = "GET /changes" | "GET /events";

export function partsOf(route: string): { method: string; path: string; parameters: string[] } {
  const [method = "", path = ""] = route.split(" ");
  return { method, path, parameters: path.match(/(?<=\{)\w+(?=\})/g) ?? [] };
}
