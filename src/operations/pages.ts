// What only the board's own pages ask for.

import * as z from "zod";
import { locateRepository } from "../git/repository.ts";
import type {
  BoardChange,
  Card,
  Completion,
  Outlook,
  RepositoryReport,
  Setup,
  TaskDetail,
  ToolResults,
} from "../model/board.ts";
import type { ChangedFile } from "../model/diff.ts";
import type { Feed } from "../model/feed.ts";
import type { Task } from "../model/task.ts";
import { markViewed } from "../store/comments.ts";
import { growthFromNow } from "../store/events.ts";
import { getTask, tasksOfKind, updateTask } from "../store/tasks.ts";
import { cardsAfter, currentCards } from "../tasks/cards.ts";
import { matchingFiles, slashCommands } from "../tasks/completions.ts";
import { lastRound } from "../tasks/feedback.ts";
import { viewBlob, viewFiles, viewImage } from "../tasks/files.ts";
import { withWork } from "../tasks/observe.ts";
import { reportRepository, viewDetail, viewSetup, viewToolCall } from "../tasks/pages.ts";
import { searchTasks } from "../tasks/search.ts";
import { viewTask } from "../tasks/view.ts";
import { outlookOf } from "../workflows/delivery/outlook.ts";
import { omit } from "./events.ts";
import { cursor, cwd, diffChoice, id, name } from "./fields.ts";
import { CONVERSATIONS } from "./lookup.ts";
import { operation } from "./operation.ts";

const objectId = z.string().regex(/^[0-9a-f]{7,64}$/);

export const setup = operation({
  summary: "Give the repositories, runtimes and defaults for a new task",
  input: {},
  right: "read",
  route: "GET /setup",
  internal: true,
  run: (_, store): Promise<Setup> => viewSetup(store),
});

export const repository = operation({
  summary: "Give a repository's branches and checks",
  input: { cwd: name },
  right: "read",
  route: "GET /repository",
  internal: true,
  run: ({ cwd }): Promise<RepositoryReport> => reportRepository(cwd),
});

export const cards = operation({
  summary: "Give every task in brief, and the cursor to follow changes from",
  input: {},
  right: "read",
  route: "GET /cards",
  internal: true,
  run: (_, store): { cards: Card[]; cursor: number } => currentCards(store),
});

export const changes = operation({
  summary: "Give each task's card whenever it changes, and on request which journals have grown",
  input: { after: cursor, journals: z.boolean().optional(), omit },
  right: "read",
  route: "GET /changes",
  internal: true,
  streams: true,
  run({ after, journals, omit }, store): Feed<BoardChange> {
    const readGrown = journals ? growthFromNow(store, omit) : undefined;
    return {
      after: after ?? currentCards(store).cursor,
      read(from) {
        const changed = cardsAfter(store, from);
        const grown = readGrown?.() ?? [];
        // It has no cursor of its own: a page that connects again reads on in its journal anyway.
        return grown.length > 0 ? [{ cursor: from, data: { grown } }, ...changed] : changed;
      },
    };
  },
});

export const detail = operation({
  summary: "Give a task with its plan and settings, and without the agent's answer",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/detail",
  internal: true,
  run: ({ task }, store): Promise<TaskDetail> => viewDetail(store, getTask(store, task)),
});

export const brief = operation({
  summary: "Give a task as it is listed",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/brief",
  internal: true,
  run: ({ task }, store): Promise<Task> => viewTask(store, getTask(store, task), "listed"),
});

export const toolCall = operation({
  summary: "Give what one tool call printed and changed",
  input: { task: id, run: id, id: z.string() },
  right: "read",
  route: "GET /tasks/{task}/tool-call",
  internal: true,
  run: (input, store): ToolResults => viewToolCall(store, getTask(store, input.task), input.run, input.id),
});

export const checkOutput = operation({
  summary: "Give what each check wrote, the last time that it ran",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/check-output",
  internal: true,
  run: ({ task }, store): { name: string; output: string }[] =>
    [...lastRound(store, getTask(store, task).id).outputs].map(([name, output]) => ({ name, output })),
});

export const files = operation({
  summary: "Give the task's changes, file by file",
  input: { task: id, ...diffChoice },
  right: "read",
  route: "GET /tasks/{task}/diff",
  internal: true,
  run: (input, store): Promise<{ files: ChangedFile[]; redacted: boolean }> =>
    viewFiles(store, getTask(store, input.task), input),
});

export const blob = operation({
  summary: "Give one side of a changed file",
  input: { task: id, blob: objectId },
  right: "read",
  route: "GET /tasks/{task}/blobs/{blob}",
  internal: true,
  run: async (input, store): Promise<{ text: string }> => ({
    text: await viewBlob(store, getTask(store, input.task), input.blob),
  }),
});

export const setViewed = operation({
  summary: "Mark a version of a file as seen, or with null as not",
  input: { task: id, path: name, version: name.nullable() },
  right: "annotate",
  passive: true,
  route: "PUT /tasks/{task}/viewed",
  internal: true,
  run: ({ task, path, version }, store): void => markViewed(store, getTask(store, task).id, path, version),
});

export const dismissFailure = operation({
  summary: "Take a run's failure out of the inbox",
  input: { task: id, run: id },
  right: "annotate",
  passive: true,
  route: "PUT /tasks/{task}/dismissed",
  internal: true,
  run: ({ task, run }, store): void => updateTask(store, getTask(store, task).id, { dismissed: run }),
});

export const markRead = operation({
  summary: "Note that a run's result, or its diff, has been on screen",
  input: { task: id, run: id, diff: z.boolean().optional() },
  right: "annotate",
  passive: true,
  route: "PUT /tasks/{task}/read",
  internal: true,
  run: ({ task, run, diff }, store): void =>
    updateTask(store, getTask(store, task).id, diff ? { diffedRun: run } : { readRun: run }),
});

export const image = operation({
  summary: "Give one side of a changed image, in Base64",
  input: { task: id, blob: objectId },
  right: "read",
  route: "GET /tasks/{task}/images/{blob}",
  internal: true,
  run: async ({ task, blob }, store): Promise<{ content: string }> => ({
    content: await viewImage(store, getTask(store, task), blob),
  }),
});

export const outlook = operation({
  summary: "Give what a delivery would bring, and its words",
  input: { task: id, into: name.optional(), squash: z.boolean().optional() },
  right: "read",
  route: "GET /tasks/{task}/outlook",
  internal: true,
  run({ task, into, squash = false }, store): Promise<Outlook> {
    const found = getTask(store, task);
    return outlookOf(store, found, into ?? found.target, squash);
  },
});

export const search = operation({
  summary: "Give the ids of the tasks and designs that have these words",
  input: { text: name },
  right: "read",
  route: "GET /search",
  internal: true,
  async run({ text }, store): Promise<string[]> {
    const tasks = CONVERSATIONS.flatMap((kind) => tasksOfKind(store, kind));
    return (await searchTasks(store, tasks, text)).map((task) => task.id);
  },
});

export const completions = operation({
  summary: "Give the slash commands or the files that a word which starts with / or @ may stand for",
  input: { word: name, task: id.optional(), cwd, runtime: z.string().default("") },
  right: "read",
  route: "GET /completions",
  internal: true,
  async run({ word, task: reference, cwd, runtime }, store): Promise<Completion[]> {
    const task = reference === undefined ? undefined : getTask(store, reference);
    const { repository } = task ?? (await locateRepository(cwd ?? "."));
    const typed = word.slice(1);
    if (word.startsWith("/"))
      return slashCommands(store, { runtime: task?.runtime ?? runtime, repository: repository.path }, task?.id)
        .filter((command) => command.name.startsWith(typed))
        .map((command) => ({ text: `/${command.name}`, description: command.description }));
    const own = task && (await withWork(task, (place, { tree }) => matchingFiles(place, tree, typed)));
    return (own ?? (await matchingFiles(repository, "HEAD", typed))).map((path) => ({
      text: `@${path}`,
      description: "",
    }));
  },
});
