import { PROJECT_ROUTE, REQUEST_ROUTE } from "./gitlab-description.ts";
import { ACCESS_LEVELS, gitlabShapes } from "./gitlab-shapes.ts";
import { type Model, PEOPLE } from "./model.ts";
import { type Call, type Handlers, Outcome, refuse } from "./stand-in.ts";

const DRAFT_PREFIX = /^(?:draft:|\[draft\]|\(draft\))\s*/i;

function found<T>(value: T | undefined): T {
  return value ?? refuse(404, "404 Not found");
}

/** GitLab would run such a line with the user's rights, so it fails the test. */
function withoutQuickActions(text = ""): string {
  const outside = text.replaceAll("\r", "").replace(/^(`{3,}|~{3,}|>>>).*\n[\s\S]*?^\1$/gm, "");
  const [action] = /^\/\w+(?: .*)?$/m.exec(outside.trim()) ?? [];
  if (action) throw new Error(`"${action}" is a quick action`);
  return text;
}

function readTitle(title: string) {
  if (title.length > 255) refuse(400, { title: ["is too long (maximum is 255 characters)"] });
  return { title: title.replace(DRAFT_PREFIX, ""), draft: DRAFT_PREFIX.test(title) };
}

export function gitlabHandlers(model: Model): Handlers {
  const { repositories } = model;
  const shapes = gitlabShapes(model);
  const named = (id: string) =>
    model.projects.find((path, at) => [path, `${at + 1}`].includes(`${id}`.toLowerCase())) ??
    refuse(404, "404 Project Not Found");
  const projectOf = (call: Call) => named(call.parameters.id);
  const issueOf = (call: Call) => found(model.issue(call.parameters.iid, projectOf(call)));
  const requestOf = (call: Call) => found(model.request(call.parameters.iid, projectOf(call)));
  const pipelinesOf = (call: Call) => [...shapes.pipelines].filter(([, { project }]) => project === projectOf(call));

  return {
    "GET /user": () => shapes.user("user"),
    "GET /users": ({ query }) => PEOPLE.filter((name) => name === query.username).map(shapes.user),
    [`GET ${PROJECT_ROUTE}`]: (call) => shapes.project(projectOf(call)),
    [`GET ${PROJECT_ROUTE}/members/all/{user}`](call) {
      const name = found(PEOPLE[Number(call.parameters.user) - 1]);
      const level = ACCESS_LEVELS[model.roleOf(projectOf(call), name)];
      return { ...shapes.user(name), access_level: level, membership_state: "active" };
    },
    [`GET ${PROJECT_ROUTE}/repository/branches/{branch}`](call) {
      found(repositories.tip(projectOf(call), call.parameters.branch));
      return { name: call.parameters.branch };
    },
    [`GET ${PROJECT_ROUTE}/repository/commits/{sha}`](call) {
      const [id, ...parents] = repositories
        .git(projectOf(call), "rev-list", "--parents", "-1", call.parameters.sha)
        .split(" ");
      return { id, parent_ids: parents };
    },

    [`GET ${PROJECT_ROUTE}/issues`](call) {
      const search = call.query.search?.toLowerCase() ?? "";
      const issues = model.issues
        .filter(({ project, state }) => project === projectOf(call) && state === "open")
        .filter(({ title, body }) => `${title} ${body}`.toLowerCase().includes(search));
      return call.page(issues.reverse()).map(shapes.issue);
    },
    [`GET ${PROJECT_ROUTE}/issues/{iid}`]: (call) => shapes.issue(issueOf(call)),
    [`GET ${PROJECT_ROUTE}/issues/{iid}/discussions`]: (call) => call.page(shapes.discussions(issueOf(call))),

    [`GET ${PROJECT_ROUTE}/merge_requests`](call) {
      const open = model.requestsOf(projectOf(call)).filter(({ state }) => state === "open");
      return call.page(open.filter(({ head }) => head.branch === call.query.source_branch)).map(shapes.listedRequest);
    },
    [`POST ${PROJECT_ROUTE}/merge_requests`](call) {
      const { title, description, source_branch: branch, target_branch: base, target_project_id: target } = call.body;
      const head = { project: projectOf(call), branch };
      const project = target ? named(target) : head.project;
      if (model.roleOf(head.project, "user") === "read") refuse(403, "403 Forbidden");
      if (!repositories.tip(head.project, branch)) refuse(400, { source_branch: ["does not exist"] });
      if (!repositories.tip(project, base)) refuse(400, { target_branch: ["does not exist"] });
      const twin = model.twinOf({ project, base, head });
      if (twin) refuse(409, [`Another open merge request already exists for this source branch: !${twin.number}`]);
      const body = withoutQuickActions(description);
      return shapes.request(model.openRequest({ project, base, head, body, ...readTitle(title) }));
    },
    [`GET ${REQUEST_ROUTE}`]: (call) => shapes.request(requestOf(call)),
    [`PUT ${REQUEST_ROUTE}`](call) {
      const { title, description, target_branch: base } = call.body;
      const request = requestOf(call);
      if (Object.keys(call.body).length === 0) refuse(400, "at least one parameter must be provided");
      if (title !== undefined) Object.assign(request, readTitle(title));
      if (description !== undefined) request.body = withoutQuickActions(description);
      request.base = base ?? request.base;
      return shapes.request(request);
    },
    [`PUT ${REQUEST_ROUTE}/merge`](call) {
      const request = requestOf(call);
      if (model.roleOf(request.project, "user") === "read") refuse(401, "401 Unauthorized");
      if (shapes.mergeStatus(request) !== "mergeable") refuse(405, "405 Method Not Allowed");
      if (call.body.sha && call.body.sha !== request.sha) refuse(409, "SHA does not match HEAD of source branch");
      model.merge(
        request,
        model.methods.includes("squash") && (Boolean(call.body.squash) || model.methods.length === 1),
      );
      return shapes.request(request);
    },
    [`GET ${REQUEST_ROUTE}/commits`]: (call) => call.page(requestOf(call).commits.toReversed()).map((id) => ({ id })),

    [`GET ${REQUEST_ROUTE}/approvals`](call) {
      const request = requestOf(call);
      const approvals = model.verdicts(request).filter(({ verdict }) => verdict === "approved");
      return {
        approved_by: approvals.map(({ author }) => ({ user: shapes.user(author) })),
        approvals_left: model.lacksApproval(request) ? 1 : 0,
      };
    },
    [`GET ${REQUEST_ROUTE}/reviewers`]: (call) =>
      call.page(model.verdicts(requestOf(call))).map(({ author, verdict }) => ({
        user: shapes.user(author),
        state: verdict === "approved" ? verdict : "requested_changes",
      })),
    [`GET ${REQUEST_ROUTE}/discussions`]: (call) => call.page(shapes.discussions(requestOf(call))),
    [`POST ${REQUEST_ROUTE}/notes`]: (call) =>
      shapes.note(model.addNote(requestOf(call), { author: "user", text: withoutQuickActions(call.body.body) })),
    [`POST ${REQUEST_ROUTE}/discussions/{discussion}/notes`](call) {
      const request = requestOf(call);
      const { id, place, hidden } = found(request.notes.find(({ id }) => `thread${id}` === call.parameters.discussion));
      const text = withoutQuickActions(call.body.body);
      return shapes.note(model.addNote(request, { author: "user", text, place, hidden, replyTo: id }));
    },

    [`GET ${PROJECT_ROUTE}/repository/commits/{sha}/statuses`](call) {
      const ranOnIt = pipelinesOf(call).some(([, { sha }]) => sha === call.parameters.sha);
      const results = model.resultsOf(call.parameters.sha).filter(({ log }) => log === undefined || ranOnIt);
      return call.page(results).map(shapes.result);
    },
    [`GET ${PROJECT_ROUTE}/pipelines/{pipeline}/jobs`](call) {
      const [, { project, of }] = found(pipelinesOf(call).find(([id]) => `${id}` === call.parameters.pipeline));
      const urlOf = (id: number) => `${model.dialect.url}/${project}/-/jobs/${id}`;
      return call.page(shapes.jobsOf(of).reverse()).map((job) => ({ ...shapes.result(job), web_url: urlOf(job.id) }));
    },
    [`GET ${PROJECT_ROUTE}/jobs/{job}/trace`](call) {
      const shas = pipelinesOf(call).map(([, { of }]) => of);
      const { log } = found(model.results.find(({ id, sha }) => `${id}` === call.parameters.job && shas.includes(sha)));
      throw new Outcome({
        status: 200,
        headers: { "content-type": "text/plain" },
        body: `\x1b[0KRunning\x1b[0;m\n${log}`,
      });
    },
  };
}
