import type { Reference } from "../forge.ts";

export function repositoryPath(project: string): string {
  return `repos/${project.split("/").map(encodeURIComponent).join("/")}`;
}

export function pullPath({ project, number }: Reference): string {
  return `${repositoryPath(project)}/pulls/${number}`;
}

/** A pull request is also an issue, and its conversation is there. */
export function issuePath({ project, number }: Reference): string {
  return `${repositoryPath(project)}/issues/${number}`;
}
