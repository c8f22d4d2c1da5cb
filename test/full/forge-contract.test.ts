import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { VENDORS } from "../../src/forges/vendors.ts";
import { commitFiles, createRepository, git, scratchFolder, until } from "../support/scratch.ts";
import { RIGS, requireForges } from "./support/forges/index.ts";
import { PROJECT } from "./support/forges/rig.ts";

requireForges();

/** More than any rig puts on a page. */
const MANY = 7;

describe.each(Object.keys(RIGS))("%s", (kind) => {
  async function setUp({ fork = false } = {}) {
    const home = scratchFolder();
    const seed = createRepository(join(scratchFolder(), "seed"));
    const rig = await RIGS[kind]({ seed, home, fork });
    const env = { HOME: home, XDG_CONFIG_HOME: join(home, ".config"), GIT_CONFIG_NOSYSTEM: "1", ...rig.env };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const connect = async () => (await VENDORS[kind]()).connect(rig.setting, new AbortController().signal);
    const forge = await connect();
    const own = fork ? "user/shop" : PROJECT;
    const push = (branch: string) =>
      promisify(execFile)("git", ["push", rig.address(own), `HEAD:refs/heads/${branch}`], { cwd: seed, env });
    async function open(more = {}) {
      commitFiles(seed, { "a.txt": "one\ntwo\nthree\n" });
      await push("topic/a");
      const head = { project: own, branch: "topic/a" };
      const draft = { head, base: "trunk", title: "Add a", body: "Words.", ready: false, ...more };
      return { head, request: await forge.openRequest(PROJECT, draft), commit: git(seed, "rev-parse", "HEAD") };
    }
    return { rig, forge, connect, open, push };
  }

  it("knows the user, the project, who can write, and the issues", async () => {
    const { rig, forge } = await setUp();
    expect(await forge.user()).toBe("user");
    expect(await forge.project(PROJECT)).toEqual({ path: PROJECT, parent: null, canPush: true });
    expect([await forge.hasBranch(PROJECT, "trunk"), await forge.hasBranch(PROJECT, "no/such")]).toEqual([true, false]);
    const writers = await Promise.all(["colleague", "stranger", "nobody"].map((name) => forge.canWrite(PROJECT, name)));
    expect(writers).toEqual([true, false, false]);

    const { number, url } = await rig.openIssue("stranger", { title: "Totals are wrong", text: "By a cent." });
    const texts = Array.from({ length: MANY }, (_, at) => `Comment ${at}`);
    for (const text of texts) await rig.commentOnIssue("colleague", number, text);
    for (const title of texts) await rig.openIssue("colleague", { title, text: "" });
    expect(await forge.issue({ project: PROJECT, number })).toMatchObject({
      url,
      author: "stranger",
      title: "Totals are wrong",
      text: "By a cent.",
      comments: texts.map((text) => ({ author: "colleague", text })),
    });
    expect(await forge.issues(PROJECT, "", 100)).toHaveLength(MANY + 1);
    expect(await forge.issues(PROJECT, "", 2)).toHaveLength(2);
    const found = await until(async () => (await forge.issues(PROJECT, "totals", 100))[0]);
    expect(found).toEqual({ number, url, author: "stranger", title: "Totals are wrong" });
    await expect(forge.issue({ project: PROJECT, number: 999 })).rejects.toMatchObject({ code: "forge-refused" });
  });

  it("opens, finds, edits and follows a request, and merges it only as the rules allow", async () => {
    const { rig, forge, open } = await setUp();
    const { head, request, commit } = await open();
    const { number } = request;
    expect(await forge.findRequest(PROJECT, head)).toEqual(request);
    expect(await forge.findRequest(PROJECT, { ...head, branch: "other" })).toBeUndefined();
    expect(await forge.issues(PROJECT, "", 100)).toEqual([]);
    await expect(forge.issue(request)).rejects.toMatchObject({ code: "forge-refused" });
    await forge.edit(request, { title: "Add A", body: "More." });
    const [{ url }] = await rig.requests();
    expect(await forge.request(request)).toMatchObject({
      url,
      state: "draft",
      head: commit,
      base: "trunk",
      title: "Add A",
      body: "More.",
      mergeCommit: null,
    });
    expect(await forge.commits(request)).toEqual([commit]);

    const names = Array.from({ length: MANY }, (_, at) => `job ${at}`);
    for (const name of names) await rig.report(number, { name, status: "pending" });
    for (const name of names.slice(1)) await rig.report(number, { name, status: "passed" });
    await rig.report(number, { name: "build", status: "failed", log: "1 is not 2" });
    const checks = await forge.checks(request, commit);
    const having = (wanted: string) => checks.filter(({ status }) => status === wanted);
    expect([having("pending").length, having("passed").length, having("failed").length]).toEqual([1, MANY - 1, 1]);
    expect(await forge.log(request, having("failed")[0].job)).toContain("1 is not 2");

    for (const name of names) await rig.comment("stranger", number, name);
    await rig.comment("colleague", number, "Why two?", { path: "a.txt", line: 2 });
    await rig.review(number, "changes-requested", "Not yet.");
    const { review, comments } = await forge.reviews(request);
    expect(review).toBe("changes-requested");
    expect(comments.map(({ text }) => text).sort()).toEqual([...names, "Why two?", "Not yet."].sort());
    expect(new Set(comments.map(({ id }) => id)).size).toBe(comments.length);
    const placed = comments.find(({ place }) => place);
    expect(placed).toMatchObject({ author: "colleague", settled: false, place: { path: "a.txt", line: 2 } });
    await forge.reply(request, placed, "Because.");
    await forge.reply(request, comments[0], "Thanks.");
    expect((await rig.comments(number)).filter(({ author }) => author === "user")).toMatchObject([
      { text: "Because.", isReply: true },
      { text: "Thanks." },
    ]);

    await rig.requireApproval();
    await rig.promoteUser();
    await forge.edit(request, { ready: true });
    expect(await forge.request(request)).toMatchObject({ state: "open", title: "Add A" });
    const refused = { code: "forge-refused" };
    await expect(forge.merge(request, { head: commit, squash: false })).rejects.toMatchObject(refused);
    await rig.review(number, "approved");
    expect(await forge.reviews(request)).toMatchObject({
      review: "approved",
      reviews: [{ author: "colleague", verdict: "approved" }],
    });
    const other = git(rig.bare(PROJECT), "rev-parse", "trunk");
    await expect(forge.merge(request, { head: other, squash: false })).rejects.toMatchObject(refused);
    await forge.merge(request, { head: commit, squash: true });
    const mergeCommit = git(rig.bare(PROJECT), "rev-parse", "trunk");
    expect(await forge.request(request)).toMatchObject({ state: "merged", mergeCommit });
    expect(await forge.findRequest(PROJECT, head)).toBeUndefined();
  });

  it("opens a request from a fork in the project that it was forked from", async () => {
    const { rig, forge, open } = await setUp({ fork: true });
    expect(await forge.project("user/shop")).toEqual({ path: "user/shop", parent: PROJECT, canPush: true });
    expect((await forge.project(PROJECT)).canPush).toBe(false);
    const { head, request } = await open({ ready: true });
    expect(await rig.requests()).toMatchObject([{ state: "open", head }]);
    expect(await forge.findRequest(PROJECT, head)).toEqual(request);
    expect(await forge.findRequest(PROJECT, { ...head, project: PROJECT })).toBeUndefined();
    expect(await forge.canWrite(PROJECT, "stranger")).toBe(false);
    await rig.commit("trunk", { "a.txt": "theirs\n" });
    await until(async () => (await forge.request(request)).mayConflict);
    await rig.close(request.number);
    expect((await forge.request(request)).state).toBe("closed");
  });

  it("waits out a short rate limit, and names every other failure", async () => {
    const { rig, forge, connect, push } = await setUp();
    const ask = () => forge.project(PROJECT);
    rig.faults.push({ match: /shop/, kind: "limit", seconds: 1 });
    expect((await ask()).path).toBe(PROJECT);
    rig.faults.push({ match: /shop/, kind: "limit", seconds: 3600 });
    const { code, resetsAt } = await ask().catch((error) => error);
    expect({ code, minutes: Math.round((Date.parse(resetsAt) - Date.now()) / 60_000) }).toEqual({
      code: "forge-limit",
      minutes: 60,
    });
    rig.faults.push({ match: /shop/, kind: "forbidden" });
    await expect(ask()).rejects.toMatchObject({ code: "forge-refused", message: expect.stringContaining("scope") });
    rig.down = true;
    await expect(ask()).rejects.toMatchObject({ code: "forge-down" });
    rig.down = false;
    for (const token of ["wrong-token", undefined]) {
      vi.stubEnv(rig.tokenVariable, token);
      await expect((await connect()).user()).rejects.toMatchObject({ code: "forge-unavailable" });
    }
    await rig.requireBranchPrefix("feature/");
    await expect(push("other")).rejects.toThrow("rejected");
  });
});
