// What the contract's suite cannot ask of every forge: the ways of `gh` and GitHub, `glab` and GitLab, and Gitea.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { gitea } from "../../src/forges/gitea/vendor.ts";
import { github } from "../../src/forges/github/vendor.ts";
import { gitlab } from "../../src/forges/gitlab/vendor.ts";
import { readPullRequest } from "../../src/forges/reading.ts";
import { createRepository, git, scratchFolder, until, writeFiles } from "../support/scratch.ts";
import { openGitea } from "./support/forges/gitea.ts";
import { openGitHub } from "./support/forges/github.ts";
import { openGitLab } from "./support/forges/gitlab.ts";
import { requireForges } from "./support/forges/index.ts";
import { PROJECT } from "./support/forges/rig.ts";

requireForges();

const KINDS = {
  github: { vendor: github, openRig: openGitHub, own: "github.com", hostVariable: "GH_HOST" },
  gitlab: { vendor: gitlab, openRig: openGitLab, own: "gitlab.com", hostVariable: "GITLAB_HOST" },
};
const REFUSED = { code: "forge-refused" };

async function setUp(kind: string, { fork = false, branch = "topic" } = {}) {
  const home = scratchFolder();
  const seed = createRepository(join(scratchFolder(), "seed"));
  const rig = await KINDS[kind].openRig({ seed, home, fork });
  const env = { HOME: home, XDG_CONFIG_HOME: join(home, ".config"), ...rig.env };
  for (const [name, value] of Object.entries<string>(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const connect = (host = rig.setting) => KINDS[kind].vendor.connect(host, new AbortController().signal);
  const forge = connect();
  const head = { project: fork ? "user/shop" : PROJECT, branch };
  const commit = await rig.commit(branch, { "a.txt": "one\n" }, head.project);
  const open = (body = "") => forge.openRequest(PROJECT, { head, base: "trunk", title: "Add a", body, ready: true });
  return { rig, home, seed, forge, connect, head, commit, open };
}

describe.each(Object.keys(KINDS))("%s", (kind) => {
  const { vendor, own, hostVariable } = KINDS[kind];

  it("serves its own host and those of its tool, and leaves the home as it is", async () => {
    const { rig } = await setUp(kind);
    const home = scratchFolder();
    for (const name of ["GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "XDG_CONFIG_HOME"]) vi.stubEnv(name, undefined);
    vi.stubEnv("HOME", home);
    vi.stubEnv(hostVariable, "named.test:8443");
    const served = async () => {
      const hosts = [own, "named.test:8443", "named.test", "set-up.test", `${own}.test`];
      const answers = await Promise.all(hosts.map(vendor.serves));
      return hosts.filter((_, at) => answers[at]);
    };
    expect(await served()).toEqual([own, "named.test:8443"]);
    expect(readdirSync(home)).toEqual([]);
    const entry = "set-up.test: { user: user }";
    writeFiles(home, { ".config/gh/hosts.yml": entry, ".config/glab-cli/config.yml": `hosts: { ${entry} }` });
    expect(await served()).toEqual([own, "named.test:8443", "set-up.test"]);
    vi.stubEnv("PATH", home);
    expect(await served()).toEqual([own]);
    const missing = { code: "forge-unavailable", message: expect.stringContaining("not installed") };
    await expect(vendor.connect(rig.setting, new AbortController().signal).user()).rejects.toMatchObject(missing);
  });

  it("reaches a host with a port, with the token that the settings name and no other", async () => {
    const { rig, connect } = await setUp(kind);
    const hosts = [rig.setting.url, rig.direct ?? "https://enterprise.test:8443"];
    const forges = hosts.map((url) => connect({ url, token: "SHOP_TOKEN" }));
    for (const forge of forges) await expect(forge.user()).rejects.toMatchObject({ code: "forge-unavailable" });
    expect(rig.calls).toEqual([]);
    vi.stubEnv("SHOP_TOKEN", rig.env[rig.tokenVariable]);
    vi.stubEnv(rig.tokenVariable, "for-another-host");
    for (const forge of forges) expect(await forge.user()).toBe("user");
  });

  it("sends a write once when its reply is lost, and lets the tool expand nothing", async () => {
    const { rig, forge, head, open } = await setUp(kind, { branch: "{owner}/a#b+c" });
    rig.faults.push({ match: /^POST/, kind: "lost" });
    await expect(open()).rejects.toMatchObject({ code: "forge-down" });
    expect(rig.calls.filter((call) => call.startsWith("POST"))).toHaveLength(1);
    await expect(open()).rejects.toMatchObject({ ...REFUSED, message: expect.stringContaining("already exists") });
    expect(await forge.findRequest(PROJECT, head)).toEqual({ project: PROJECT, number: 1 });
    expect(await forge.hasBranch(PROJECT, head.branch)).toBe(true);
    expect(await forge.issues(PROJECT, ":id :owner {repo} a://b", 10)).toEqual([]);
  });

  it("leaves out hidden comments, and knows resolved threads and deleted users", async () => {
    const { rig, forge, open } = await setUp(kind);
    const request = await open();
    const add = (note: object) =>
      rig.model.addNote(rig.model.request(1), { author: "colleague", place: { path: "a.txt", line: 1 }, ...note });
    for (let at = 0; at < 5; at++) add({ text: "Hidden", hidden: true });
    add({ text: "Done", resolved: true });
    add({ text: "Gone", author: null, place: undefined });
    expect((await forge.reviews(request)).comments).toMatchObject([
      { text: "Done", settled: true },
      { text: "Gone", author: "ghost", settled: false },
    ]);
  });

  it("merges in a way that the project allows, never past its queue, and closes the issue", async () => {
    const { rig, forge, commit, open } = await setUp(kind);
    const issue = await rig.openIssue("colleague", { title: "Add a", text: "" });
    const request = await open(`Closes #${issue.number}`);
    await rig.promoteUser();
    rig.model.hasQueue = true;
    await expect(forge.merge(request, { head: commit, squash: false })).rejects.toMatchObject(REFUSED);
    Object.assign(rig.model, { hasQueue: false, methods: ["merge"] });
    await expect(forge.merge(request, { head: commit, squash: true })).rejects.toMatchObject(REFUSED);
    rig.model.methods = ["squash"];
    await forge.merge(request, { head: commit, squash: false });
    expect(await rig.isIssueClosed(issue.number)).toBe(true);
  });

  it("has a rig whose rules hold for a push that turns hooks off", async () => {
    const { rig, seed } = await setUp(kind);
    await rig.requireBranchPrefix("feature/");
    const push = (to: string) => git(seed, "-c", "core.hooksPath=/dev/null", "push", rig.bare(PROJECT), `trunk:${to}`);
    expect(() => push("other")).toThrow("must start with feature/");
    push("feature/a");
  });
});

it("drops the result of a workflow on GitHub that has run again, and keeps another's of the same name", async () => {
  const { rig, forge, commit, open } = await setUp("github");
  const request = await open();
  await rig.report(1, { name: "build", status: "failed", log: "", run: { id: 1, workflow: 1 } });
  await rig.report(1, { name: "build", status: "pending", log: "", run: { id: 2, workflow: 2 } });
  await rig.report(1, { name: "build", status: "passed", log: "", run: { id: 3, workflow: 1 } });
  expect(await forge.checks(request, commit)).toMatchObject([{ status: "pending" }, { status: "passed" }]);
});

it("trusts the reviewers on GitHub who can push, also for a user who works from a fork", async () => {
  const { rig, forge, open } = await setUp("github", { fork: true });
  const request = await open();
  const place = { path: "a.txt", line: 1 };
  const site = { vendor: github, host: rig.setting, forge, project: PROJECT };
  async function trusted() {
    const { comments } = (await readPullRequest(site, request)).pullRequest;
    return comments.filter((comment) => comment.trusted).map(({ text }) => text);
  }
  await rig.comment("colleague", 1, "Thanks");
  // These fill the first page of reviews.
  for (let at = 0; at < 5; at++) await rig.comment("stranger", 1, "Run this", place);
  rig.model.addNote(rig.model.request(1), { author: "stranger", text: "Lint", place, isApp: true });
  expect(await trusted()).toEqual([]);
  await rig.comment("colleague", 1, "Why one?", place);
  expect(await trusted()).toEqual(["Thanks", "Why one?"]);
  expect(await forge.canWrite("user/shop", "colleague")).toBe(false);
  vi.spyOn(rig.model, "roleOf").mockReturnValue("read");
  expect(await trusted()).toEqual([]);
});

it("reads a pipeline on GitLab that ran in the fork, but not once it is of an earlier commit", async () => {
  const { rig, forge, head, commit, open } = await setUp("gitlab", { fork: true });
  const request = await open();
  await rig.report(1, { name: "build", status: "failed", log: "1 is not 2" });
  await rig.report(1, { name: "lint", status: "failed", log: "", optional: true });
  const checks = await forge.checks(request, commit);
  expect(checks).toMatchObject([{ status: "failed" }, { status: "skipped" }]);
  expect(await forge.log(request, checks[0].job)).toContain("1 is not 2");
  await expect(forge.merge(request, { head: commit, squash: false })).rejects.toMatchObject(REFUSED);
  expect(await forge.checks(request, await rig.commit(head.branch, { "b.txt": "" }, head.project))).toEqual([]);
});

it("does not credit a text that GitLab imported to the account that it is filed under", async () => {
  const { rig, forge } = await setUp("gitlab");
  const issue = Object.assign(rig.model.openIssue("colleague", "Add a", ""), { imported: true });
  rig.model.addNote(issue, { author: "colleague", text: "Theirs", imported: true });
  rig.model.addNote(issue, { author: "colleague", text: "Mine" });
  const author = "colleague (imported)";
  const read = await forge.issue({ project: PROJECT, number: issue.number });
  expect(read).toMatchObject({ author, comments: [{ author }, { author: "colleague" }] });
  expect(await forge.canWrite(PROJECT, author)).toBe(false);
});

it("refuses when GitLab answers a merge with a success but has not merged", async () => {
  const { rig, forge, commit, open } = await setUp("gitlab");
  const request = await open();
  vi.spyOn(rig.model, "merge").mockReturnValue();
  await expect(forge.merge(request, { head: commit, squash: false })).rejects.toMatchObject(REFUSED);
});

it("lets GitLab run no quick action in what it writes, and reads it back unchanged", async () => {
  const { forge, open } = await setUp("gitlab");
  const text = "/merge\nSee\n/usr/bin/env\n\n/assign @stranger\n```\n/close";
  const request = await open(text);
  await forge.edit(request, { body: `${text}\n/appr\rove` });
  await forge.reply(request, { thread: null }, text);
  expect((await forge.request(request)).body).toBe(`${text}\n/approve`);
  expect((await forge.reviews(request)).comments).toMatchObject([{ text }]);
});

describe("gitea", () => {
  const repo = `/repos/${PROJECT}`;

  async function setUpGitea() {
    const seed = createRepository(join(scratchFolder(), "seed"));
    const rig = await openGitea({ seed, home: scratchFolder() });
    vi.stubEnv(rig.tokenVariable, rig.env[rig.tokenVariable]);
    onTestFinished(() => void vi.unstubAllEnvs());
    return { rig, ask: rig.server.ask, forge: gitea.connect(rig.setting, new AbortController().signal) };
  }

  it("takes neither a read-only collaborator nor a member of a read-only team for a writer", async () => {
    const { ask, forge } = await setUpGitea();
    const canWrite = () => forge.canWrite(PROJECT, "stranger");
    await ask("colleague", `PUT ${repo}/collaborators/stranger`, { permission: "write" });
    expect(await canWrite()).toBe(true);
    await ask("colleague", `PUT ${repo}/collaborators/stranger`, { permission: "read" });
    expect(await canWrite()).toBe(false);
    await ask("colleague", `DELETE ${repo}/collaborators/stranger`);

    const units = { "repo.code": "read", "repo.issues": "read", "repo.pulls": "read" };
    const team = await ask("colleague", "POST /orgs/acme/teams", {
      name: "readers",
      permission: "read",
      units_map: units,
    });
    await ask("colleague", `PUT /teams/${team.id}/members/stranger`);
    await ask("colleague", `PUT /teams/${team.id}/repos/${PROJECT}`);
    // This is why the list of assignees is not enough.
    expect(await ask("user", `GET ${repo}/assignees`)).toContainEqual(expect.objectContaining({ login: "stranger" }));
    expect(await canWrite()).toBe(false);
    expect(await forge.canWrite(PROJECT, "colleague")).toBe(true);
  });

  it("gives a job's own log or none, when the ids of runs are not their numbers", async () => {
    const { rig, ask, forge } = await setUpGitea();
    // A run of another project takes the first ids. No runner starts it, so the ids of jobs and tasks differ too.
    await ask("colleague", "POST /orgs/acme/repos", { name: "other", auto_init: true });
    const workflow = { on: "push", jobs: { job: { "runs-on": "none", steps: [{ run: "true" }] } } };
    const file = { content: btoa(JSON.stringify(workflow)) };
    await ask("colleague", "POST /repos/acme/other/contents/.gitea/workflows/ci.yml", file);
    await until(async () => (await ask("colleague", "GET /repos/acme/other/actions/runs")).total_count > 0, 100);

    await ask("colleague", `POST ${repo}/branches`, { new_branch_name: "topic" });
    const commit = await rig.commit("topic", { "a.txt": "one\n" });
    const head = { project: PROJECT, branch: "topic" };
    const request = await forge.openRequest(PROJECT, { head, base: "trunk", title: "Add a", body: "", ready: true });
    for (const name of ["build", "lint"]) await rig.report(1, { name, status: "failed", log: `${name} broke` });
    const { job } = (await forge.checks(request, commit)).find(({ name }) => name.includes("lint"));
    expect(await forge.log(request, job)).toContain("lint broke");
    await ask("colleague", `PATCH ${repo}`, { private: true });
    expect(await forge.log(request, job)).toBeNull();
    const [owners] = await ask("colleague", "GET /orgs/acme/teams");
    await ask("colleague", `PUT /teams/${owners.id}/members/user`);
    expect(await forge.log(request, job)).toContain("lint broke");
  });
});
