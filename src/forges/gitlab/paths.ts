import type { Reference } from "../forge.ts";

/** By its path or its id. */
export function projectPath(project: string | number): string {
  return `projects/${encodeURIComponent(project)}`;
}

export function requestPath({ project, number }: Reference): string {
  return `${projectPath(project)}/merge_requests/${number}`;
}
