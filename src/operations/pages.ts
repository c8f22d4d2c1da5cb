// What only the board's own pages ask for.

import * as z from "zod";
import type { Card, CardChange, RepositoryReport, Setup, TaskDetail, ToolResults } from "../model/board.ts";
import type { ChangedFile } from "../model/diff.ts";
import type { Feed } from "../model/feed.ts";
import type { Task } from "../model/task.ts";
import { markViewed } from "../store/comments.ts";
import { getTask, updateTask } from "../store/tasks.ts";
import { cardsAfter, currentCards } from "../tasks/cards.ts";
import { lastRound } from "../tasks/feedback.ts";
import { viewBlob, viewFiles } from "../tasks/files.ts";
import { reportRepository, viewDetail, viewSetup, viewToolCall } from "../tasks/pages.ts";
import { viewTask } from "../tasks/view.ts";
import { cursor, id, name } from "./fields.ts";
import { operation } from "./operation.ts";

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
  summary: "Give each task's card whenever it changes",
  input: { after: cursor },
  right: "read",
  route: "GET /changes",
  internal: true,
  streams: true,
  run: ({ after }, store): Feed<CardChange> => ({
    after: after ?? currentCards(store).cursor,
    read: (from) => cardsAfter(store, from),
  }),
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
  run: (input, store): ToolResults => viewToolCall(store, input.run, input.id),
});

export const checkOutput = operation({
  summary: "Give how each check's output ended, the last time that it ran",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/check-output",
  internal: true,
  run: ({ task }, store): { name: string; output: string }[] =>
    [...lastRound(store, getTask(store, task).id).outputs].map(([name, output]) => ({ name, output })),
});

export const files = operation({
  summary: "Give the task's changes, file by file",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/diff",
  internal: true,
  run: ({ task }, store): Promise<{ files: ChangedFile[]; redacted: boolean }> =>
    viewFiles(store, getTask(store, task)),
});

export const blob = operation({
  summary: "Give one side of a changed file",
  input: { task: id, blob: z.string().regex(/^[0-9a-f]{7,64}$/) },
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
  right: "decide",
  route: "PUT /tasks/{task}/viewed",
  internal: true,
  run: ({ task, path, version }, store): void => markViewed(store, getTask(store, task).id, path, version),
});

export const dismiss = operation({
  summary: "Take a run's failure out of the inbox",
  input: { task: id, run: id },
  right: "decide",
  route: "PUT /tasks/{task}/dismissed",
  internal: true,
  run: ({ task, run }, store): void => updateTask(store, getTask(store, task).id, { dismissed: run }),
});
