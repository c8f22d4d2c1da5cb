import { githubShapes } from "./github-shapes.ts";
import { type Model, PEOPLE } from "./model.ts";
import type { Person } from "./rig.ts";
import { type Call, type Handlers, Outcome, refuse } from "./stand-in.ts";

export const LOG_HOST = "logs.example.test";
const REPOSITORY = "/repos/{owner}/{repo}";
const ISSUE = `${REPOSITORY}/issues/{issue_number}`;
const PULL = `${REPOSITORY}/pulls/{pull_number}`;
const MAX_BODY = 65_536;

function found<T>(value: T | undefined): T {
  return value ?? refuse(404, "Not Found");
}

function invalid(message: string): never {
  return refuse(422, "Validation Failed", { errors: [{ code: "custom", message }] });
}

function withinLimit(body = ""): string {
  return body.length > MAX_BODY ? invalid(`body is too long (maximum is ${MAX_BODY} characters)`) : body;
}

export function githubHandlers(model: Model): Handlers {
  const { repositories } = model;
  const shapes = githubShapes(model);
  const projectOf = ({ parameters: { owner, repo } }: Call) =>
    found(model.projects.find((project) => project === `${owner}/${repo}`.toLowerCase()));
  const pullOf = (call: Call) => found(model.request(call.parameters.pull_number, projectOf(call)));
  const issueOf = (call: Call) => {
    const number = call.parameters.issue_number;
    return found(model.issue(number, projectOf(call)) ?? model.request(number, projectOf(call)));
  };
  /** With the pull requests, and newest first. */
  const openIssues = (project: string) =>
    [...model.issues.filter((issue) => issue.project === project), ...model.requestsOf(project)]
      .filter(({ state }) => state === "open")
      .sort((a, b) => b.number - a.number);

  return {
    "GET /user": () => ({ login: "user" }),
    [`GET ${REPOSITORY}`]: (call) => shapes.repository(projectOf(call)),
    [`GET ${REPOSITORY}/branches/{branch}`]: (call) => ({
      name: call.parameters.branch,
      commit: { sha: found(repositories.tip(projectOf(call), call.parameters.branch)) },
    }),
    [`GET ${REPOSITORY}/rules/branches/{branch}`]: () => [],
    [`GET ${REPOSITORY}/collaborators/{username}/permission`](call) {
      const { username } = call.parameters;
      if (model.roleOf(projectOf(call), "user") === "read")
        refuse(403, "Must have push access to view collaborator permission.");
      if (!PEOPLE.includes(username as Person)) refuse(404, `${username} is not a user`);
      return { permission: model.roleOf(projectOf(call), username) };
    },

    [`GET ${REPOSITORY}/issues`]: (call) => call.page(openIssues(projectOf(call))).map(shapes.issue),
    "GET /search/issues"({ query, page }) {
      const terms = query.q.toLowerCase().split(" ");
      const words = terms.filter((term) => !term.includes(":"));
      const items = openIssues(terms.find((term) => term.startsWith("repo:")).slice("repo:".length))
        .filter((issue) => !("head" in issue && terms.includes("is:issue")))
        .filter(({ title, body }) => words.every((word) => `${title} ${body}`.toLowerCase().includes(word)));
      return { total_count: items.length, items: page(items).map(shapes.issue) };
    },
    [`GET ${ISSUE}`]: (call) => shapes.issue(issueOf(call)),
    [`GET ${ISSUE}/comments`](call) {
      const issue = issueOf(call);
      const notes = issue.notes.filter(({ place, verdict }) => !place && !verdict);
      return call.page(notes).map((note) => shapes.comment(issue, note));
    },
    [`POST ${ISSUE}/comments`](call) {
      const issue = issueOf(call);
      return shapes.comment(issue, model.addNote(issue, { author: "user", text: withinLimit(call.body.body) }));
    },

    [`GET ${REPOSITORY}/pulls`](call) {
      const pulls = model
        .requestsOf(projectOf(call))
        .filter(
          ({ state, head }) => state === "open" && `${head.project.split("/")[0]}:${head.branch}` === call.query.head,
        );
      return call.page(pulls).map(shapes.listedPull);
    },
    [`POST ${REPOSITORY}/pulls`](call) {
      const { title, base, body, draft } = call.body;
      const project = projectOf(call);
      const [owner, branch] = call.body.head.split(":");
      const head = { project: model.projects.find((each) => each.startsWith(`${owner}/`)), branch };
      const tip = (head.project && repositories.tip(head.project, branch)) ?? invalid("head is invalid");
      const baseTip = repositories.tip(project, base) ?? invalid("base is invalid");
      if (tip === baseTip) invalid(`No commits between ${base} and ${branch}`);
      if (model.twinOf({ project, base, head })) invalid(`A pull request already exists for ${call.body.head}.`);
      return shapes.pull(
        model.openRequest({ project, base, head, title, body: withinLimit(body), draft: Boolean(draft) }),
      );
    },
    [`GET ${PULL}`]: (call) => shapes.pull(pullOf(call)),
    [`PATCH ${PULL}`](call) {
      withinLimit(call.body.body);
      if (call.body.base && !repositories.tip(projectOf(call), call.body.base)) invalid("base is invalid");
      return shapes.pull(Object.assign(pullOf(call), call.body));
    },
    [`GET ${PULL}/commits`]: (call) => call.page(pullOf(call).commits).map((sha) => ({ sha })),
    [`GET ${PULL}/reviews`](call) {
      const pull = pullOf(call);
      return call
        .page(pull.notes.filter(({ verdict, place }) => verdict || place))
        .map((note) => shapes.review(pull, note));
    },
    [`GET ${PULL}/comments`](call) {
      const pull = pullOf(call);
      return call.page(pull.notes.filter(({ place }) => place)).map((note) => shapes.lineComment(pull, note));
    },
    [`POST ${PULL}/comments/{comment_id}/replies`](call) {
      const pull = pullOf(call);
      const first = pull.notes.find(
        ({ id, place, replyTo }) => `${id}` === call.parameters.comment_id && place && !replyTo,
      );
      const { id, place } = found(first);
      const text = withinLimit(call.body.body);
      return shapes.lineComment(pull, model.addNote(pull, { author: "user", text, place, replyTo: id }));
    },
    [`PUT ${PULL}/merge`](call) {
      const { sha, merge_method: method = "merge" } = call.body;
      const pull = pullOf(call);
      const role = model.roleOf(pull.project, "user");
      if (role === "read") refuse(404, "Not Found");
      if (pull.state !== "open" || !model.mergedTree(pull)) refuse(405, "Pull Request is not mergeable");
      if (pull.draft) refuse(405, "Pull Request is still a draft");
      if (sha && sha !== pull.sha) refuse(409, "Head branch was modified. Review and try the merge again.");
      if (!model.methods.some((each) => each === method)) refuse(405, "That method is not allowed on this repository.");
      // An administrator goes past these without being asked.
      if (role !== "admin" && model.lacksApproval(pull)) refuse(405, "At least 1 approving review is required.");
      if (role !== "admin" && model.hasQueue) refuse(405, "Changes must be made through the merge queue");
      model.merge(pull, method === "squash");
      return { merged: true, sha: pull.mergeCommit };
    },

    [`GET ${REPOSITORY}/commits/{ref}/check-runs`]({ parameters, page }) {
      const jobs = model.resultsOf(parameters.ref).filter(({ log }) => log !== undefined);
      return { total_count: jobs.length, check_runs: page(jobs).map(shapes.checkRun) };
    },
    [`GET ${REPOSITORY}/commits/{ref}/status`]({ parameters, page }) {
      const statuses = model.resultsOf(parameters.ref).filter(({ log }) => log === undefined);
      return { total_count: statuses.length, statuses: page(statuses).map(shapes.status) };
    },
    [`GET ${REPOSITORY}/actions/runs`]({ query }) {
      const runs = model.resultsOf(query.head_sha).flatMap(({ run }) => run ?? []);
      const shaped = runs.map(({ id, workflow }) => ({
        check_suite_id: id,
        workflow_id: workflow,
        event: "pull_request",
      }));
      return { total_count: runs.length, workflow_runs: shaped };
    },
    [`GET ${REPOSITORY}/actions/jobs/{job_id}/logs`]({ parameters }) {
      const { id } = found(model.results.find(({ id, log }) => `${id}` === parameters.job_id && log !== undefined));
      throw new Outcome({ status: 302, headers: { location: `https://${LOG_HOST}/${id}` }, body: "" });
    },
  };
}
