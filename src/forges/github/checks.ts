import type * as z from "zod";
import type { Api } from "../api.ts";
import type { Check } from "../forge.ts";
import { repositoryPath } from "./paths.ts";
import * as schemas from "./schemas.ts";

type CheckRun = z.infer<typeof schemas.checkRun>;

/** The conclusions of check runs and the states of commit statuses. Every other one is a failure. */
const STATUSES: Record<string, Check["status"]> = {
  success: "passed",
  neutral: "skipped",
  skipped: "skipped",
  pending: "pending",
};

export async function readChecks(api: Api, project: string, head: string): Promise<Check[]> {
  const commit = `${repositoryPath(project)}/commits/${encodeURIComponent(head)}`;
  const [runs, statuses] = await Promise.all([
    api.list(`${commit}/check-runs?filter=latest`, schemas.checkRuns),
    api.list(`${commit}/status`, schemas.statuses),
  ]);
  const external = statuses.map(
    (status): Check => ({
      name: status.context,
      status: STATUSES[status.state] ?? "failed",
      url: status.target_url || null,
      job: null,
      summary: status.description,
    }),
  );
  return [...(await withoutReplaced(api, project, head, runs)).map(toCheck), ...external];
}

/** A workflow that starts again leaves its earlier results behind. Names alone cannot tell: two workflows may share one. */
async function withoutReplaced(api: Api, project: string, head: string, runs: CheckRun[]): Promise<CheckRun[]> {
  if (new Set(runs.map(({ name }) => name)).size === runs.length) return runs;
  const path = `${repositoryPath(project)}/actions/runs?head_sha=${encodeURIComponent(head)}&per_page=100`;
  const workflows = (await api.find(path, schemas.workflowRuns)) ?? [];
  const isReplaced = ({ name, check_suite: suite }: CheckRun): boolean => {
    const own = workflows.find((each) => each.check_suite_id === suite?.id);
    if (!own || !suite) return false;
    const later = workflows
      .filter((each) => each.workflow_id === own.workflow_id && each.event === own.event)
      .map((each) => each.check_suite_id ?? 0)
      .filter((id) => id > suite.id);
    return runs.some((other) => other.name === name && later.includes(other.check_suite?.id ?? 0));
  };
  return runs.filter((run) => !isReplaced(run));
}

function toCheck(run: CheckRun): Check {
  return {
    name: run.name,
    status: STATUSES[run.conclusion ?? "pending"] ?? "failed",
    url: run.details_url || run.html_url || null,
    // A job of Actions has the id of its check run.
    job: run.app?.slug === "github-actions" ? String(run.id) : null,
    summary: [run.output.title, run.output.summary].filter(Boolean).join("\n\n"),
  };
}
