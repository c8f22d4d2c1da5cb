import type { Check } from "../forge.ts";
import { type Connection, encodePath, repoPath } from "./connection.ts";
import * as schemas from "./schemas.ts";

/** A warning blocks a merge as a failure does. */
const STATUSES: Record<string, Check["status"]> = {
  success: "passed",
  skipped: "skipped",
  failure: "failed",
  error: "failed",
  warning: "failed",
};

/** The end of the address of a job's page. */
const JOB_PAGE = /\/actions\/runs\/(\d+)\/jobs\/(\d+)$/;

export async function readChecks(connection: Connection, project: string, head: string): Promise<Check[]> {
  const path = `${repoPath(project)}/commits/${encodeURIComponent(head)}/status`;
  const statuses = await connection.listUnlinked(path, schemas.statuses, "context");
  return statuses.map(({ context, status, target_url, description }) => {
    // Actions gives an address without the origin.
    const url =
      target_url && URL.canParse(target_url, connection.url) ? new URL(target_url, connection.url).href : null;
    const page = url?.startsWith(`${connection.url}/`) && JOB_PAGE.exec(url);
    return {
      name: context,
      status: STATUSES[status] ?? "pending",
      url,
      job: page ? `${head}/${page[1]}/${page[2]}` : null,
      summary: description,
    };
  });
}

/** `job` has the commit and the two numbers of the job's page, which need not be the ids that the API wants. */
export async function readLog(connection: Connection, project: string, job: string): Promise<string | null> {
  const { api } = connection;
  const [head, runNumber, jobNumber] = job.split("/");
  const runPage = `/actions/runs/${runNumber}`;
  const jobPage = `${runPage}/jobs/${jobNumber}`;
  const actions = `${repoPath(project)}/actions`;
  // Gitea 1.25 lists runs only for the project's owners. A run whose id is its number can be found without the list.
  // The list of tasks is open to all, but has the ids of neither runs nor jobs.
  const runs = await api.find(`${actions}/runs?head_sha=${head}&limit=50`, schemas.runs);
  const runId = runs?.find(({ html_url }) => html_url.endsWith(runPage))?.id ?? runNumber;
  const path = `${actions}/runs/${runId}/jobs`;
  const firstPage = await api.find(path, schemas.jobs);
  const jobs = firstPage?.length ? await connection.listUnlinked(path, schemas.jobs, "id") : [];
  const found = jobs.find(({ html_url }) => html_url.endsWith(jobPage));
  if (found) return api.findText(`${actions}/jobs/${found.id}/logs`);
  return connection.download(`/${encodePath(project)}${jobPage}/logs`);
}
