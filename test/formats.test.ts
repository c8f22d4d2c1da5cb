import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { MIGRATIONS } from "../src/store/migrations.ts";
import { Store } from "../src/store/store.ts";
import { filesUnder } from "./support/scratch.ts";
import { createShellWorld } from "./support/shell-world.ts";

const FIXTURES = resolve("test/fixtures");

/** Puts the fixture in the place of the world's own home and repository, with the paths by which tasks find their files. */
async function unpack(world, folder: string, root: string) {
  for (const path of [world.home, world.repository]) rmSync(path, { recursive: true });
  execFileSync("tar", ["-xzf", join(folder, "files.tgz"), "--no-same-owner", "-C", world.root]);
  world.configure();
  for (const file of filesUnder(world.root).filter((path) =>
    /\/(\.git|gitdir|alternates|belay\/(repository|overrides))$/.test(path),
  ))
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(root, world.root));
  const store = await Store.open(world.home);
  const sql = "UPDATE tasks SET repository = replace(repository, ?1, ?2), worktree = replace(worktree, ?1, ?2)";
  store.run(sql, root, world.root);
  store.close();
}

it("has a fixture of the present format", () => {
  expect(readdirSync(FIXTURES)).toContain(`format-${MIGRATIONS.length}`);
});

describe.for(readdirSync(FIXTURES))("what was stored in %s", (name) => {
  const folder = join(FIXTURES, name);
  const { root, open, backlog, said } = JSON.parse(gunzipSync(readFileSync(join(folder, "said.json.gz"))).toString());

  it("reads as it did, and its tasks go on", async () => {
    const world = createShellWorld();
    await unpack(world, folder, root);
    const documents = (output: string) =>
      output
        .replaceAll(world.root, root)
        .trim()
        .split(/\n(?=\{)/)
        .map((text) => JSON.parse(text))
        .map((document) => (document.seals ? { ...document, seals: null, digest: null } : document));
    // Later versions may add fields, which changes a new receipt's seals.
    for (const { args, output } of said)
      expect(documents((await world.belay(...args, "--json")).stdout), args.join(" ")).toMatchObject(documents(output));
    expect((await world.json("doctor")).findings).toContainEqual(
      expect.objectContaining({ name: "store", status: "ok" }),
    );

    expect((await world.json("send", open, "echo > d.txt")).checks).toMatchObject([{ status: "passed" }]);
    expect((await world.json("merge", open)).phase).toBe("done");
    await world.belay("start", backlog);
    expect(world.lastPrompt()).toMatch(/^later.*Notes/s);
  });

  it("has a receipt that verifies", async () => {
    expect(await createShellWorld().json("verify", join(folder, "receipt.json"))).toMatchObject({ valid: true });
  });
});
