import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { BELAY_IDENTITY, git } from "../git/git.ts";
import { CALENDAR, TESTS } from "./calendar.ts";

/** A scratch repository whose test fails, and a home of its own in which the scripted agent is a runtime, twice. */
export async function createDemo(): Promise<{ folder: string; home: string; repository: string }> {
  const folder = await mkdtemp(join(tmpdir(), "belay-demo-"));
  const home = join(folder, "home");
  const repository = join(folder, "calendar");
  const agent = (...flags: string[]): object => ({
    adapter: "acp-stdio",
    command: process.execPath,
    args: [createRequire(import.meta.url).resolve("#demo-agent"), ...flags],
  });
  const files = {
    [join(home, "config.yaml")]: stringify({
      defaultRuntime: "scripted",
      // A batch has nobody to approve its edits.
      approvals: "edits",
      runtimes: { scripted: agent(), rival: agent("--rival") },
    }),
    [join(repository, ".belay", "config.yaml")]: stringify({
      checks: { test: `"${process.execPath}" --test ${TESTS}` },
    }),
    [join(repository, ".belay", "preview.yaml")]: stringify({ services: { web: `"${process.execPath}" server.mjs` } }),
    ...Object.fromEntries(Object.entries(CALENDAR).map(([name, content]) => [join(repository, name), content])),
  };
  for (const [file, content] of Object.entries(files)) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  }
  for (const args of [
    ["init", "--initial-branch=main"],
    // So that a merge here needs no identity or key of the user's.
    ["config", "user.name", "Belay demo"],
    ["config", "user.email", "belay@localhost"],
    ["config", "commit.gpgSign", "false"],
    ["add", "--force", "."],
    ["commit", "-m", "Count the days in a month"],
  ]) {
    await git({ path: repository }, args, { env: BELAY_IDENTITY });
  }
  return { folder, home, repository };
}
