import * as z from "zod";
import type { IssueSummary } from "../model/pull-request.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { listIssues } from "../tasks/issue.ts";
import { cwd } from "./fields.ts";
import { operation } from "./operation.ts";

export const issues = operation({
  summary: "List the open issues of a repository's project",
  input: { cwd, search: z.string().max(256).default("") },
  right: "read",
  route: "GET /issues",
  abortable: true,
  run: async (input, store): Promise<IssueSummary[]> =>
    redactorFor().data(await listIssues(store, input.search, input)),
});
