import * as z from "zod";
import type { Comment } from "../model/diff.ts";
import { BelayError } from "../model/error.ts";
import { commentsOn, deleteComment } from "../store/comments.ts";
import { getTask } from "../store/tasks.ts";
import { saveComment } from "../tasks/comments.ts";
import { id, name } from "./fields.ts";
import { operation } from "./operation.ts";

export const comments = operation({
  summary: "List the line comments that are not sent yet",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}/comments",
  run: ({ task }, store): Comment[] => commentsOn(store, getTask(store, task).id),
});

export const addComment = operation({
  summary: "Save a line comment",
  input: {
    task: id,
    path: name,
    side: z.enum(["old", "new"]),
    line: z.int().positive(),
    endLine: z.int().positive().nullable().default(null),
    excerpt: z.string().max(20_000),
    text: z.string().trim().min(1).max(65_536),
  },
  right: "work",
  route: "POST /tasks/{task}/comments",
  once: true,
  run({ task, path, side, line, endLine, excerpt, text }, store): Comment {
    if (endLine !== null && endLine <= line)
      throw new BelayError("usage", "A range must end after its first line.", "correct that value.", {
        option: "endLine",
      });
    return saveComment(store, getTask(store, task).id, { path, side, line, endLine, excerpt, text });
  },
});

export const removeComment = operation({
  summary: "Delete a line comment",
  input: { task: id, comment: id },
  right: "annotate",
  route: "DELETE /tasks/{task}/comments/{comment}",
  run: ({ task, comment }, store): void =>
    void store.commit(() => deleteComment(store, getTask(store, task).id, comment)),
});
