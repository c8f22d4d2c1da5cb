import * as z from "zod";
import { errorCode } from "../../model/error.ts";
import type { Api } from "../api.ts";
import type { Check, Reference } from "../forge.ts";
import { projectPath, requestPath } from "./paths.ts";
import * as schemas from "./schemas.ts";

type Pipeline = z.infer<typeof schemas.pipeline>;

/** Every other one waits for something. */
const STATUSES: Record<string, Check["status"]> = {
  success: "passed",
  failed: "failed",
  canceled: "failed",
  skipped: "skipped",
};

export async function readChecks(api: Api, reference: Reference, head: string): Promise<Check[]> {
  const request = await api.get(requestPath(reference), schemas.request);
  const latest = request.head_pipeline;
  const pipeline = latest && (await isOf(api, latest, head)) ? latest : undefined;
  const projects = new Set([request.source_project_id ?? request.target_project_id, request.target_project_id]);
  const [jobs, statuses] = await Promise.all([
    pipeline ? readJobs(api, pipeline) : [],
    readStatuses(api, projects, head),
  ]);
  // The statuses of a commit include the jobs of its pipelines.
  const checks = [...jobs, ...statuses.filter(({ name }) => !jobs.some((job) => job.name === name))];
  return pipeline ? withPipeline(checks, pipeline) : checks;
}

/** `job` is the project's id and the job's, since a pipeline may run in the fork. */
export function readLog(api: Api, job: string): Promise<string | null> {
  const [project = "", id = ""] = job.split("/");
  return api.findText(`${projectPath(project)}/jobs/${encodeURIComponent(id)}/trace`);
}

/** After a push, a request keeps its old pipeline for a while. One for merged results runs on a trial merge. */
async function isOf(api: Api, { sha, ref, project_id }: Pipeline, head: string): Promise<boolean> {
  if (sha === head) return true;
  if (!/^refs\/merge-requests\/\d+\/(merge|train)$/.test(ref)) return false;
  const path = `${projectPath(project_id)}/repository/commits/${encodeURIComponent(sha)}`;
  return (await api.find(path, schemas.parents))?.includes(head) ?? false;
}

async function readJobs(api: Api, { id, project_id }: Pipeline): Promise<Check[]> {
  const jobs = await listIfAllowed(api, `${projectPath(project_id)}/pipelines/${id}/jobs`, schemas.job);
  return jobs.sort(byId).map((job) => ({
    name: job.name,
    status: statusOf(job),
    url: job.web_url,
    job: `${project_id}/${job.id}`,
    summary: job.failure_reason.replaceAll("_", " "),
  }));
}

async function readStatuses(api: Api, projects: Set<number>, head: string): Promise<Check[]> {
  const paths = [...projects].map((id) => `${projectPath(id)}/repository/commits/${encodeURIComponent(head)}/statuses`);
  const statuses = (await Promise.all(paths.map((path) => listIfAllowed(api, path, schemas.status)))).flat();
  const latest = new Map(statuses.sort(byId).map((status) => [status.name, status]));
  return [...latest.values()].map((status) => ({
    name: status.name,
    status: statusOf(status),
    url: status.target_url || null,
    job: null,
    summary: status.description,
  }));
}

/** Adds the pipeline if its jobs do not tell its result: its file is invalid, it waits for another, or they are hidden. */
function withPipeline(checks: Check[], pipeline: Pipeline): Check[] {
  const status = statusOf(pipeline);
  const isTold = checks.some((check) => check.status === status || status === "passed" || status === "skipped");
  const own = { name: "pipeline", status, url: pipeline.web_url, job: null, summary: pipeline.yaml_errors };
  return isTold ? checks : [...checks, own];
}

/** A manual job holds up its pipeline unless it is allowed to fail. */
function statusOf({ status, allow_failure }: { status: string; allow_failure?: boolean | null }): Check["status"] {
  if (allow_failure && (status === "manual" || STATUSES[status] === "failed")) return "skipped";
  return STATUSES[status] ?? "pending";
}

/** A project can hide its CI, and a fork can be private. */
async function listIfAllowed<T>(api: Api, path: string, item: z.ZodType<T>): Promise<T[]> {
  try {
    return await api.list(path, z.array(item));
  } catch (error) {
    if (errorCode(error) === "forge-refused") return [];
    throw error;
  }
}

function byId(a: { id: number }, b: { id: number }): number {
  return a.id - b.id;
}
