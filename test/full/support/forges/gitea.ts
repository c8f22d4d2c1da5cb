import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { commitFiles, git, scratchFolder, until, writeFiles } from "../../../support/scratch.ts";
import { type Answer, serveFront } from "./front.ts";
import { contextOf, playJob } from "./gitea-actions.ts";
import { PASSWORD, startGitea } from "./gitea-server.ts";
import { type OpenRig, PROJECT, type Rig, type RigOptions, type SeenComment } from "./rig.ts";

const TOKEN_VARIABLE = "TEST_GITEA_TOKEN";
const REPO = `/repos/${PROJECT}`;
const STATES = { pending: "pending", passed: "success", failed: "failure" };

type Server = Awaited<ReturnType<typeof startGitea>>;

/** Also gives the server itself, for what only Gitea has. */
export const openGitea = (async (options: RigOptions) => {
  const { state, port } = await serveFront({
    isApi: ({ url }) => url.startsWith("/api/"),
    answer: (request, body) => forward(server.url, request, body),
    // Gitea has no limit of its own. This is a proxy's.
    limit: (seconds) => ({ status: 429, headers: { "retry-after": `${seconds}` }, body: "Too Many Requests" }),
  });
  const host = `127.0.0.1:${port}`;
  const url = `http://${host}`;
  const server = await startGitea(url);
  const { ask, bare } = server;
  const token = await populate(server, options);
  writeFiles(options.home, {
    ".config/git/config": `[credential "${url}"]\n\thelper = "!f() { echo username=user; echo password=${token}; }; f"\n`,
  });
  const pull = (number: number) => ask("colleague", `GET ${REPO}/pulls/${number}`);
  async function list(path: string) {
    const items = [];
    for (let page = 1; ; page++) {
      const more = await ask("colleague", `GET ${path}${path.includes("?") ? "&" : "?"}page=${page}`);
      if (more.length === 0) return items;
      items.push(...more);
    }
  }
  /** The names that have been jobs. A later result of such a name has to replace the job's. */
  const jobs = new Set<string>();

  const rig: Omit<Rig, keyof typeof state> = {
    name: "Gitea",
    host,
    setting: { kind: "gitea", url, token: TOKEN_VARIABLE },
    env: { [TOKEN_VARIABLE]: token, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` },
    tokenVariable: TOKEN_VARIABLE,
    address: (project) => `${url}/${project}.git`,
    bare,
    async commit(branch, files, project = PROJECT) {
      const clone = join(scratchFolder(), "clone");
      git(bare(project), "clone", "--quiet", "--branch", branch, bare(project), clone);
      commitFiles(clone, files);
      const commit = git(clone, "rev-parse", "HEAD");
      const address = `${server.url.replace("//", `//colleague:${PASSWORD}@`)}/${project}.git`;
      const env = { PATH: rig.env.PATH, HOME: clone, GIT_CONFIG_NOSYSTEM: "1" };
      await promisify(execFile)("git", ["push", "--quiet", address, branch], { cwd: clone, env });
      for (const { number, head } of await list(`${REPO}/pulls?state=open`)) {
        if (head.label !== branch || head.repo.full_name !== project) continue;
        await until(() => git(bare(PROJECT), "rev-parse", `refs/pull/${number}/head`) === commit, 100);
      }
      return commit;
    },
    async requireBranchPrefix(prefix) {
      // The first rule that matches decides.
      const allowed = ["trunk", `${prefix}**`].map((name) => ({ rule_name: name, enable_push: true }));
      const existing = await ask("colleague", `GET ${REPO}/branch_protections`);
      for (const rule of [...allowed, { rule_name: "**", enable_push: false }]) {
        if (existing.some(({ rule_name }) => rule_name === rule.rule_name)) continue;
        await ask("colleague", `POST ${REPO}/branch_protections`, rule);
      }
    },
    async requireApproval() {
      const rule = { rule_name: "trunk", enable_push: true, required_approvals: 1 };
      const existing = await ask("colleague", `GET ${REPO}/branch_protections`);
      const isThere = existing.some(({ rule_name }) => rule_name === "trunk");
      await ask(
        "colleague",
        isThere ? `PATCH ${REPO}/branch_protections/trunk` : `POST ${REPO}/branch_protections`,
        rule,
      );
    },
    promoteUser: () => ask("colleague", `PUT ${REPO}/collaborators/user`, { permission: "admin" }),

    async openIssue(author, { title, text }) {
      const { number, html_url } = await ask(author, `POST ${REPO}/issues`, { title, body: text });
      return { number, url: html_url };
    },
    commentOnIssue: (author, number, body) => ask(author, `POST ${REPO}/issues/${number}/comments`, { body }),
    isIssueClosed: async (number) => (await ask("colleague", `GET ${REPO}/issues/${number}`)).state === "closed",

    async requests(project = PROJECT) {
      return (await list(`/repos/${project}/pulls?state=all&sort=oldest`)).map((seen) => ({
        number: seen.number,
        url: seen.html_url,
        title: seen.title.replace(/^WIP: /, ""),
        body: seen.body,
        state: seen.merged ? "merged" : seen.state === "open" && seen.draft ? "draft" : seen.state,
        base: seen.base.ref,
        head: { project: seen.head.repo.full_name, branch: seen.head.label },
      }));
    },
    async editRequest(number, { title, body }) {
      const prefix = (await pull(number)).draft ? "WIP: " : "";
      await ask("colleague", `PATCH ${REPO}/pulls/${number}`, { title: title && `${prefix}${title}`, body });
    },
    async comment(author, number, body, place) {
      if (!place) return rig.commentOnIssue(author, number, body);
      const comments = [{ body, path: place.path, new_position: place.line }];
      await ask(author, `POST ${REPO}/pulls/${number}/reviews`, { event: "COMMENT", comments });
    },
    async comments(number) {
      // The timeline has the order. It leaves out comments on lines, whose ids come from the same sequence.
      const all = (await ask("colleague", `GET ${REPO}/issues/${number}/timeline`)).filter(
        ({ type, body }) => body && (type === "comment" || type === "review"),
      );
      for (const { id } of await list(`${REPO}/pulls/${number}/reviews`)) {
        all.push(...(await ask("colleague", `GET ${REPO}/pulls/${number}/reviews/${id}/comments`)));
      }
      all.sort((a, b) => a.id - b.id);
      // Gitea shows the comments on one line as one conversation.
      const placeOf = ({ path, position, original_position }) => `${path}:${position}:${original_position}`;
      return all.map(
        (comment, at): SeenComment => ({
          author: comment.user.login,
          text: comment.body,
          isReply: Boolean(comment.path) && all.slice(0, at).map(placeOf).includes(placeOf(comment)),
        }),
      );
    },
    async review(number, verdict, text = "") {
      const event = verdict === "approved" ? "APPROVED" : "REQUEST_CHANGES";
      // Gitea wants a reason for a request for changes.
      const body = text || (verdict === "approved" ? "" : "Please change this.");
      await ask("colleague", `POST ${REPO}/pulls/${number}/reviews`, { event, body });
    },
    async report(number, check) {
      if (check.log !== undefined) {
        jobs.add(check.name);
        return playJob(server, number, check);
      }
      const context = jobs.has(check.name) ? contextOf(check.name) : check.name;
      const { head } = await pull(number);
      await ask("colleague", `POST ${REPO}/statuses/${head.sha}`, { context, state: STATES[check.status] });
    },
    async merge(number, method = "merge") {
      const { title, draft } = await pull(number);
      if (draft) await ask("colleague", `PATCH ${REPO}/pulls/${number}`, { title: title.replace(/^WIP: /, "") });
      const isChecking = (error: Error) => error.message.includes("try again later");
      await until(async () => {
        const error = await ask("colleague", `POST ${REPO}/pulls/${number}/merge`, { Do: method }).catch((e) => e);
        if (error && !isChecking(error)) throw error;
        return !error;
      }, 200);
    },
    close: (number) => ask("colleague", `PATCH ${REPO}/pulls/${number}`, { state: "closed" }),
  };
  return Object.assign(state, rig, { server });
}) satisfies OpenRig;

/** Makes the people and the projects. Returns the user's token. */
async function populate({ ask, bare }: Server, { seed, fork }: RigOptions): Promise<string> {
  for (const username of ["colleague", "stranger"]) {
    const account = { username, password: PASSWORD, email: `${username}@example.com`, must_change_password: false };
    await ask("operator", "POST /admin/users", account);
  }
  await ask("colleague", "POST /orgs", { username: "acme" });
  // A push would start Gitea's program three times, as hooks.
  mkdirSync(dirname(bare(PROJECT)), { recursive: true });
  git(
    seed,
    "clone",
    "--quiet",
    "--bare",
    "--no-hardlinks",
    "--single-branch",
    "--branch",
    "trunk",
    seed,
    bare(PROJECT),
  );
  git(bare(PROJECT), "remote", "remove", "origin");
  await ask("operator", `POST /admin/unadopted/${PROJECT}`);
  await ask("operator", `PATCH ${REPO}`, { private: false });
  if (fork) {
    await ask("user", `POST ${REPO}/forks`, {});
    await ask("user", "PUT /repos/user/shop/collaborators/colleague", { permission: "write" });
  } else await ask("colleague", `PUT ${REPO}/collaborators/user`, { permission: "write" });
  const scopes = ["write:repository", "write:issue", "read:user", "read:organization"];
  return (await ask("user", "POST /users/user/tokens", { name: "belay", scopes })).sha1;
}

async function forward(origin: string, request: IncomingMessage, body: Buffer): Promise<Answer> {
  const { "transfer-encoding": _, ...headers } = request.headers;
  try {
    const sent = httpRequest(`${origin}${request.url}`, { method: request.method, headers, agent: false }).end(body);
    const [response] = await once(sent, "response");
    return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
  } catch {
    // The test has ended, and Gitea with it.
    return { status: 502, body: "" };
  }
}
