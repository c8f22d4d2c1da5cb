// Writing to a task's pull request. Each write is first looked for, so one whose outcome was lost is not made twice.

import type { Reference } from "../../forges/forge.ts";
import { isSameProject, type Lookup, locateLink, type Site } from "../../forges/locate.ts";
import { readPullRequest } from "../../forges/reading.ts";
import { findRoute, type Route } from "../../forges/route.ts";
import type { GitPlace } from "../../git/git.ts";
import { errorCode } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import { isOpen, type PullRequest } from "../../model/pull-request.ts";
import type { Task } from "../../model/task.ts";
import { composeBody, describeEvidence, type Parts, renewBody } from "./body.ts";
import { readTemplate } from "./template.ts";

/** What a person can change of a request that is open. */
export type Words = Pick<DeliveryJob, "title" | "body" | "ready">;

/** A request that is open stays where it is. */
export async function routeOf(
  repository: GitPlace,
  { remote, into, project }: Pick<DeliveryJob, "remote" | "into" | "project">,
  last: Delivery | null,
  lookup: Lookup,
): Promise<Route> {
  if (!last?.remote || !last.pullRequest || !isOpen(last.pullRequest))
    return findRoute(repository, { remote: remote ?? "", branch: into, project }, lookup);
  const open = await locateLink(last.pullRequest.url, lookup);
  return findRoute(repository, { remote: last.remote, branch: into, project: open.project }, lookup);
}

/** Opens the pull request for what was pushed, or renews the one that is open. */
export async function offer(
  route: Route,
  task: Task,
  { job, delivery, place }: { job: DeliveryJob; delivery: Delivery; place: GitPlace },
): Promise<PullRequest> {
  const { forge, vendor, project, fork } = route;
  const head = { project: fork, branch: delivery.branch };
  const { stacked } = job;
  // Upstream does not have a fork's branches, and the parent may have been merged since Belay last looked.
  const isStacked =
    stacked?.isOpen && project === fork && (await forge.findRequest(project, { project, branch: stacked.branch }));
  const base = isStacked ? stacked.branch : job.into;
  const open = async (): Promise<Reference> => {
    const template = await readTemplate(place, delivery.baseCommit, vendor.templates);
    return forge.openRequest(project, {
      head,
      base,
      title: job.title ?? job.message.split("\n", 1)[0] ?? "",
      body: composeBody(partsOf(route, project, task, job.body), template),
      ready: job.ready ?? false,
    });
  };
  const found = await forge.findRequest(project, head);
  if (found && stacked && !isStacked && (await forge.request(found)).base === stacked.branch)
    await forge.edit(found, { base });
  if (found) await renew(route, found, task, { ...job, title: job.retitle ? job.title : undefined });
  const reference =
    found ??
    (await open().catch(async (error: unknown) => {
      const opened = errorCode(error) === "forge-down" && (await forge.findRequest(project, head));
      if (!opened) throw error;
      return opened;
    }));
  return (await readPullRequest(route, reference)).pullRequest;
}

export async function renew(
  site: Site,
  reference: Reference,
  task: Task,
  { title, body, ready }: Words,
): Promise<void> {
  const now = await site.forge.request(reference);
  if (!isOpen(now)) return;
  const renewed = renewBody(now.body, partsOf(site, reference.project, task, body));
  const edit = {
    ...(renewed !== now.body && { body: renewed }),
    ...(title && title !== now.title && { title }),
    ...(ready && now.state === "draft" && { ready }),
  };
  if (Object.keys(edit).length > 0) await site.forge.edit(reference, edit);
}

function partsOf({ host }: Site, project: string, task: Task, written: string | undefined): Parts {
  const { issue, claims } = task;
  const isHere = issue?.url.startsWith(`${host.url}/`);
  const prefix = issue && !isSameProject({ host, project }, { host, project: issue.project }) ? issue.project : "";
  return {
    written,
    claims,
    evidence: describeEvidence(task),
    closes: isHere ? `${prefix}#${issue?.number}` : issue?.url,
  };
}
