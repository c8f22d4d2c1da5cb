import type * as z from "zod";
import type { Operation } from "./operation.ts";

/** Every operation, with the module that exports it under that name. Only those that are called are loaded. */
const OPERATIONS = {
  run: () => import("./run.ts"),
  plan: () => import("./run.ts"),
  race: () => import("./run.ts"),
  start: () => import("./backlog.ts"),
  rewritePrompt: () => import("./backlog.ts"),
  refine: () => import("./refine.ts"),
  send: () => import("./follow-up.ts"),
  retry: () => import("./follow-up.ts"),
  set: () => import("./follow-up.ts"),
  fork: () => import("./fork.ts"),
  rewind: () => import("./restore.ts"),
  update: () => import("./restore.ts"),
  list: () => import("./tasks.ts"),
  show: () => import("./tasks.ts"),
  diff: () => import("./tasks.ts"),
  wait: () => import("./tasks.ts"),
  stop: () => import("./tasks.ts"),
  events: () => import("./events.ts"),
  eventsBefore: () => import("./events.ts"),
  controls: () => import("./controls.ts"),
  setControl: () => import("./controls.ts"),
  rm: () => import("./remove.ts"),
  gc: () => import("./remove.ts"),
  check: () => import("./check.ts"),
  review: () => import("./review.ts"),
  conflicts: () => import("./compare.ts"),
  recentConflicts: () => import("./compare.ts"),
  rank: () => import("./compare.ts"),
  receipt: () => import("./receipt.ts"),
  accept: () => import("./deliver.ts"),
  merge: () => import("./deliver.ts"),
  pr: () => import("./deliver.ts"),
  follow: () => import("./deliver.ts"),
  watch: () => import("./deliver.ts"),
  inbox: () => import("./requests.ts"),
  request: () => import("./requests.ts"),
  decide: () => import("./requests.ts"),
  comments: () => import("./comments.ts"),
  addComment: () => import("./comments.ts"),
  removeComment: () => import("./comments.ts"),
  recipe: () => import("./previews.ts"),
  writeRecipe: () => import("./previews.ts"),
  recipeDraft: () => import("./previews.ts"),
  preview: () => import("./previews.ts"),
  showPreview: () => import("./previews.ts"),
  stopPreview: () => import("./previews.ts"),
  cancelPreview: () => import("./previews.ts"),
  discuss: () => import("./discussions.ts"),
  discussions: () => import("./discussions.ts"),
  showDiscussion: () => import("./discussions.ts"),
  stopDiscussion: () => import("./discussions.ts"),
  removeDiscussion: () => import("./discussions.ts"),
  design: () => import("./designs.ts"),
  designs: () => import("./designs.ts"),
  showDesign: () => import("./designs.ts"),
  serveDesign: () => import("./designs.ts"),
  restoreDesign: () => import("./designs.ts"),
  zipDesign: () => import("./designs.ts"),
  exportDesign: () => import("./designs.ts"),
  runtimes: () => import("./runtimes.ts"),
  runtime: () => import("./runtimes.ts"),
  sandbox: () => import("./runtimes.ts"),
  workers: () => import("./workers.ts"),
  issueWorkerToken: () => import("./workers.ts"),
  revokeWorkerToken: () => import("./workers.ts"),
  setup: () => import("./pages.ts"),
  repository: () => import("./pages.ts"),
  cards: () => import("./pages.ts"),
  changes: () => import("./pages.ts"),
  detail: () => import("./pages.ts"),
  brief: () => import("./pages.ts"),
  toolCall: () => import("./pages.ts"),
  checkOutput: () => import("./pages.ts"),
  files: () => import("./pages.ts"),
  blob: () => import("./pages.ts"),
  setViewed: () => import("./pages.ts"),
  dismiss: () => import("./pages.ts"),
};

export type OperationName = keyof typeof OPERATIONS;
export type OperationOf<Name extends OperationName> =
  Awaited<ReturnType<(typeof OPERATIONS)[Name]>> extends Record<Name, infer Found> ? Found : never;
export type InputOf<Name extends OperationName> =
  OperationOf<Name> extends { input: infer Shape extends z.ZodRawShape } ? z.input<z.ZodObject<Shape>> : never;
export type OutputOf<Name extends OperationName> =
  OperationOf<Name> extends { run(...args: never): infer Output } ? Awaited<Output> : never;

export const OPERATION_NAMES = Object.keys(OPERATIONS) as OperationName[];

export async function loadOperation(name: OperationName): Promise<Operation> {
  const module: Partial<Record<OperationName, unknown>> = await OPERATIONS[name]();
  return module[name] as Operation;
}
