// The real `gh` against a stand-in for github.com, to which its setting `http_unix_socket` sends every request.

import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { scratchFolder, writeFiles } from "../../../support/scratch.ts";
import { checkerFor } from "./description.ts";
import { type Answer, serveFront } from "./front.ts";
import description from "./github-description.json" with { type: "json" };
import { answerGraphql } from "./github-graphql.ts";
import { githubHandlers, LOG_HOST } from "./github-rest.ts";
import { Model } from "./model.ts";
import { actionsOn, type ModelRig } from "./model-rig.ts";
import type { RigOptions } from "./rig.ts";
import { dispatch, failingTheTest, json, OFFLINE_ENV, TOKEN } from "./stand-in.ts";

const SITE = "https://github.com";
// It lacks GraphQL and the host that stores logs, and does not list the values of `mergeable_state`. Those are the ones
// of `MergeStateStatus` in the GraphQL schema.
const checker = checkerFor(description);

export async function openGitHub(options: RigOptions): Promise<ModelRig> {
  const model = new Model(options, {
    url: SITE,
    refs: "pull",
    sharesNumbers: true,
    issueUrl: ({ project, number }) => `${SITE}/${project}/issues/${number}`,
    requestUrl: ({ project, number }) => `${SITE}/${project}/pull/${number}`,
  });
  const handlers = githubHandlers(model);

  function answer(request: IncomingMessage, body: Buffer): Answer {
    const { host, authorization } = request.headers;
    if (host === LOG_HOST) {
      if (authorization) throw new Error("The token went with the redirect");
      const { log } = model.results.find(({ id }) => request.url === `/${id}`);
      // The logs of Actions are coloured, which `gh` treats specially.
      return { status: 200, headers: { "content-type": "text/plain" }, body: `\x1b[36;1mRun\x1b[0m\n${log}` };
    }
    if (authorization !== `token ${TOKEN}`) return json(401, { message: "Bad credentials" });
    // Any other host is an Enterprise Server.
    const [root, graphql] = host === "api.github.com" ? ["", "/graphql"] : ["/api/v3", "/api/graphql"];
    if (request.url === graphql) return json(200, answerGraphql(model, JSON.parse(body.toString())));
    return dispatch({ checker, handlers, root }, request, body);
  }

  const socket = join(scratchFolder(), "socket");
  const isApi = ({ headers }: IncomingMessage) => headers.host !== LOG_HOST;
  const { state } = await serveFront({ socket, isApi, answer: failingTheTest(answer), limit });
  const folder = join(options.home, ".config/gh");
  writeFiles(folder, { "config.yml": `version: "1"\nhttp_unix_socket: ${socket}\n` });
  const unset = { GITHUB_TOKEN: "", GH_ENTERPRISE_TOKEN: "", GITHUB_ENTERPRISE_TOKEN: "", GH_HOST: "", GH_REPO: "" };
  return Object.assign(state, actionsOn(model), {
    name: "GitHub",
    host: "github.com",
    setting: { kind: "github", url: SITE },
    env: { ...OFFLINE_ENV, ...unset, GH_CONFIG_DIR: folder, GH_TOKEN: TOKEN },
    tokenVariable: "GH_TOKEN",
  });
}

/** A short wait is a secondary limit, and a long one is the hour's allowance. */
function limit(seconds: number): Answer {
  if (seconds <= 60)
    return json(403, { message: "You have exceeded a secondary rate limit." }, { "retry-after": String(seconds) });
  const reset = String(Math.round(Date.now() / 1000) + seconds);
  return json(
    403,
    { message: "API rate limit exceeded" },
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset },
  );
}
