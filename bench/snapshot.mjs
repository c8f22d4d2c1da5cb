// Compares a snapshot of a large worktree with `git status` on it.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { buildSync } from "esbuild";
import { here, median, report, timed } from "./rig.mjs";

const [FILES, EDITS, ROUNDS, TARGET] = [30_000, 20, 15, 3];

const scratch = mkdtempSync(join(tmpdir(), "belay-bench-"));
const source = join(scratch, "repository");
Object.assign(process.env, { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
const nameOf = (n) => `package-${n % 30}/folder-${n % 1000}/file-${n}.txt`;

/** These are no part of the package's surface, so they are bundled from the source. */
function loadGitLayer() {
  const outfile = join(scratch, "git.mjs");
  const contents = ["snapshot", "create", "repository"].map((name) => `export * from "./${name}.ts";`).join("");
  const resolveDir = here("../src/git");
  buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: "node", format: "esm", outfile });
  return import(outfile);
}

function writeFile(root, n, content) {
  mkdirSync(join(root, nameOf(n), ".."), { recursive: true });
  writeFileSync(join(root, nameOf(n)), content);
}

try {
  const { createWorktree, locateRepository, resolveBase, snapshot } = await loadGitLayer();
  for (let n = 0; n < FILES; n++) writeFile(source, n, `${n}\n`.repeat(100));
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"], ["repack", "-ad"]])
    execFileSync("git", [...identity, ...args], { cwd: source, stdio: "ignore" });
  const location = await locateRepository(source);
  const [path, gitDir, index, objects] = ["worktree", "git", "index", "store/objects"].map((name) =>
    join(scratch, name),
  );
  const base = await resolveBase(location);
  const worktree = {
    repository: location.repository,
    path,
    gitDir,
    index,
    objects,
    base,
    target: null,
    confined: true,
  };
  await createWorktree(worktree);
  // Git reads a file again while it is as new as the index, which would slow both sides for a moment.
  await sleep(1100);

  const samples = { status: [], snapshot: [] };
  const trees = new Set();
  for (let round = 0; round <= ROUNDS; round++) {
    // Half are edits and half are new files, with new content in each round.
    for (let n = 0; n < EDITS; n++) writeFile(worktree.path, FILES - EDITS / 2 + n, `${round} ${n}\n`);
    samples.status.push(await timed(() => promisify(execFile)("git", ["status"], { cwd: worktree.path })));
    samples.snapshot.push(await timed(async () => trees.add(await snapshot(worktree))));
  }
  if (trees.size !== ROUNDS + 1) throw new Error("A snapshot missed an edit");
  const [status, taken] = Object.values(samples).map((all) => median(all.slice(1)));
  console.log(`\n${FILES} files, ${EDITS} of them changed, median of ${ROUNDS}`);
  report(
    `a snapshot: ${taken.toFixed(0)} ms against ${status.toFixed(0)} ms for git status, ratio`,
    taken / status,
    TARGET,
  );
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
