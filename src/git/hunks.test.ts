import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { holds } from "../../test/support/fuzz.ts";
import { createRepository, git, scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import { changesByFile, conflictOf } from "./hunks.ts";
import { applyWork } from "./merge.ts";

const LINES = Array.from({ length: 8 }, (_, n) => `line ${n}\n`);
const edits = fc.array(fc.tuple(fc.nat(8), fc.nat(2), fc.constantFrom("", "a", "b")), { minLength: 1, maxLength: 2 });

it("finds the conflicts that Git finds", async () => {
  const path = createRepository(scratchFolder(), { f: LINES.join("") });
  const repository = { path, gitDir: join(path, ".git") };
  const place = { ...repository, repository, objects: join(path, ".git/objects") };
  const baseCommit = git(path, "rev-parse", "HEAD");
  const treeWith = (steps) => {
    const lines = [...LINES];
    for (const [at, removed, added] of steps) lines.splice(at, removed, ...(added ? [`${added} ${at}\n`] : []));
    writeFiles(path, { f: lines.join("") });
    git(path, "add", "f");
    return git(path, "write-tree");
  };
  await holds(
    fc.asyncProperty(edits, edits, async (ours, theirs) => {
      const trees = [treeWith(ours), treeWith(theirs)];
      const [one, other] = await Promise.all(
        trees.map(async (tree) => (await changesByFile(place, baseCommit, tree)).f),
      );
      const { conflicts } = await applyWork(place, { baseCommit, tree: trees[0] }, trees[1]);
      expect(Boolean(one && other && conflictOf(one, other))).toBe(conflicts.length > 0);
    }),
    40,
  );
});
