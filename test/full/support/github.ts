import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { git } from "../../support/scratch.ts";

/** Stands in for GitHub's API on a Unix socket, for the one repository `acme/shop`, whose Git side is `bare`. */
export async function serveGitHub(socket: string, bare: string) {
  const pulls = [];
  const github = { pulls, down: false, open };

  function open(input: object) {
    const number = pulls.length + 1;
    const pull = { number, url: `https://github.com/acme/shop/pull/${number}`, state: "OPEN", checks: [], ...input };
    pulls.push(pull);
    return pull;
  }

  function toNode({ checks, ...pull }) {
    const oid = git(bare, "rev-parse", pull.headRefName);
    const commit = { oid, statusCheckRollup: checks.length > 0 ? { contexts: { nodes: checks, pageInfo: {} } } : null };
    return {
      id: "PR",
      ...pull,
      headRefOid: oid,
      commits: { nodes: [{ commit }] },
      statusCheckRollup: { nodes: [{ commit }] },
    };
  }

  function answer({ query, variables }) {
    if (query.includes("createPullRequest")) {
      const { url } = open({ ...variables.input, isDraft: variables.input.draft });
      return { createPullRequest: { pullRequest: { id: "PR", url } } };
    }
    if (query.includes("pullRequest(")) return { repository: { pullRequest: toNode(pulls[variables.pr_number - 1]) } };
    if (query.includes("pullRequests(")) {
      const head = variables.headBranch ?? variables.headRefName;
      const nodes = pulls.filter(({ state, headRefName }) => state === "OPEN" && headRefName === head).map(toNode);
      return {
        repository: {
          pullRequests: { nodes, totalCount: nodes.length, pageInfo: {} },
          defaultBranchRef: { name: "trunk" },
        },
      };
    }
    const repository = {
      id: "R",
      name: "shop",
      owner: { login: "acme" },
      viewerPermission: "WRITE",
      defaultBranchRef: { name: "trunk" },
    };
    return query.includes("repo_000") ? { viewer: { login: "me" }, repo_000: repository } : { repository };
  }

  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "{}");
    response.writeHead(github.down ? 502 : 200, { "content-type": "application/json" });
    const number = /^\/repos\/acme\/shop\/pulls\/(\d+)$/.exec(request.url)?.[1];
    if (github.down) response.end("{}");
    else response.end(JSON.stringify(number ? Object.assign(pulls[Number(number) - 1], body) : { data: answer(body) }));
  });
  await once(server.listen(socket), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return github;
}
