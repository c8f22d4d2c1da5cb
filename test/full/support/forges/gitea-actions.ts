// Real jobs of Gitea Actions. The rig plays the runner, which runs nothing and reports what the test says.

import { join } from "node:path";
import { commitFiles, git, scratchFolder, until } from "../../../support/scratch.ts";
import type { Ask } from "./gitea-server.ts";
import { PROJECT, type Rig } from "./rig.ts";

type Result = Parameters<Rig["report"]>[1];

/** The name under which Gitea reports the job as a check. */
export const contextOf = (job: string) => `ci / ${job} (pull_request_target)`;

export async function playJob(
  server: { url: string; ask: Ask; bare(project: string): string },
  number: number,
  result: Result,
) {
  const { token } = await server.ask("operator", `POST /repos/${PROJECT}/actions/runners/registration-token`);
  const headers: Record<string, string> = { "content-type": "application/json" };
  async function call(method: string, body: unknown) {
    const address = `${server.url}/api/actions/runner.v1.RunnerService/${method}`;
    const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} gave ${response.status}: ${text}`);
    return JSON.parse(text);
  }
  const { runner } = await call("Register", { name: "rig", token, labels: ["rig"] });
  headers["x-runner-uuid"] = runner.uuid;
  headers["x-runner-token"] = runner.token;

  await trigger(server.ask, server.bare(PROJECT), number, result.name);
  const { id } = await until(async () => (await call("FetchTask", {})).task);
  const time = new Date().toISOString();
  const rows = result.log.split("\n").map((content) => ({ time, content }));
  await call("UpdateLog", { taskId: id, index: 0, rows, noMore: result.status !== "pending" });
  if (result.status === "pending") return;
  const outcome = result.status === "passed" ? "RESULT_SUCCESS" : "RESULT_FAILURE";
  await call("UpdateTask", { state: { id, result: outcome, stoppedAt: time } });
}

/** Gitea reads the workflow from the base as a label is added. The base has it only for that call, so no branch is left changed. */
async function trigger(ask: Ask, bare: string, number: number, name: string) {
  const { base } = await ask("colleague", `GET /repos/${PROJECT}/pulls/${number}`);
  const label = await ask("colleague", `POST /repos/${PROJECT}/labels`, { name: "ci", color: "#000000" });
  const clone = join(scratchFolder(), "clone");
  git(bare, "clone", "--quiet", "--branch", base.ref, bare, clone);
  const before = git(clone, "rev-parse", "HEAD");
  const workflow = {
    name: "ci",
    on: { pull_request_target: { types: ["labeled"] } },
    jobs: { job: { name, "runs-on": "rig", steps: [{ run: "true" }] } },
  };
  commitFiles(clone, { ".gitea/workflows/ci.yml": JSON.stringify(workflow) });
  git(bare, "fetch", "--quiet", clone, `HEAD:refs/heads/${base.ref}`);
  try {
    await ask("colleague", `POST /repos/${PROJECT}/issues/${number}/labels`, { labels: [label.id] });
  } finally {
    git(bare, "update-ref", `refs/heads/${base.ref}`, before);
  }
}
