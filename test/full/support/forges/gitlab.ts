// The real `glab` against a stand-in for a self-managed GitLab, to which its setting `api_host` sends every request.

import { chmodSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { stringify } from "yaml";
import { writeFiles } from "../../../support/scratch.ts";
import { checkerFor } from "./description.ts";
import { type Answer, serveFront } from "./front.ts";
import { description } from "./gitlab-description.ts";
import { gitlabHandlers } from "./gitlab-rest.ts";
import { Model } from "./model.ts";
import { actionsOn, type ModelRig } from "./model-rig.ts";
import type { RigOptions } from "./rig.ts";
import { dispatch, failingTheTest, json, OFFLINE_ENV, TOKEN } from "./stand-in.ts";

const HOST = "gitlab.example.test";
const SITE = `https://${HOST}`;
const SUB_PATH = "/gitlab";
const UNSET = "GITLAB_ACCESS_TOKEN OAUTH_TOKEN GITLAB_HOST GITLAB_URI GL_HOST GITLAB_API_HOST GITLAB_CI".split(" ");
const checker = checkerFor(description);

/** `direct` is the stand-in's own address, which has a port and a sub-path. */
export async function openGitLab(options: RigOptions): Promise<ModelRig & { direct: string }> {
  const model = new Model(options, {
    url: SITE,
    refs: "merge-requests",
    sharesNumbers: false,
    issueUrl: ({ project, number }) => `${SITE}/${project}/-/issues/${number}`,
    requestUrl: ({ project, number }) => `${SITE}/${project}/-/merge_requests/${number}`,
  });
  const handlers = gitlabHandlers(model);

  function answer(request: IncomingMessage, body: Buffer): Answer {
    if (request.headers["private-token"] !== TOKEN) return json(401, { message: "401 Unauthorized" });
    return dispatch({ checker, handlers, root: `${SUB_PATH}/api/v4` }, request, body);
  }

  const { state, port } = await serveFront({ isApi: () => true, answer: failingTheTest(answer), limit });
  const address = `127.0.0.1:${port}${SUB_PATH}`;
  const folder = join(options.home, ".config/glab-cli");
  const hosts = { [HOST]: { api_host: address, api_protocol: "http" } };
  writeFiles(folder, { "config.yml": stringify({ check_update: false, hosts }) });
  // `glab` refuses settings that others can read.
  chmodSync(join(folder, "config.yml"), 0o600);
  const unset = Object.fromEntries(UNSET.map((name) => [name, ""]));
  return Object.assign(state, actionsOn(model), {
    name: "GitLab",
    host: HOST,
    setting: { kind: "gitlab", url: SITE },
    env: { ...OFFLINE_ENV, ...unset, GLAB_CONFIG_DIR: folder, GITLAB_TOKEN: TOKEN },
    tokenVariable: "GITLAB_TOKEN",
    direct: `http://${address}`,
  });
}

function limit(seconds: number): Answer {
  const reset = String(Math.round(Date.now() / 1000) + seconds);
  const headers = { "retry-after": String(seconds), "ratelimit-remaining": "0", "ratelimit-reset": reset };
  return { status: 429, headers: { "content-type": "text/plain", ...headers }, body: "Retry later\n" };
}
