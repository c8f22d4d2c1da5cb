import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import { changesInputs, watchInputs } from "./inputs.ts";
import { moved } from "./relocation.ts";

it("learns which files a command read, and which folders it listed", () => {
  const cwd = scratchFolder();
  const files = ["schema/a.sql", "schema/b.sql", "src/main.js", "README.md"];
  writeFiles(cwd, Object.fromEntries(files.map((name) => [name, "text"])));
  execFileSync("cat", files, { cwd });
  const command = "cat schema/*.sql > built";
  const observe = watchInputs(cwd, files, command);
  execFileSync("sh", ["-c", command], { cwd });
  expect(observe()).toEqual({ read: ["schema/a.sql", "schema/b.sql"], listed: ["schema"], tested: [] });
});

it.for([
  ['[ -f "$PWD/local.env" ] && echo', "local.env"],
  ["if test -d patches/; then :; fi", "patches/a.diff"],
  ["[ ! -e conf/extra.ini ] || echo", "conf/extra.ini"],
  [`: "fs.existsSync('flags.on')"`, "flags.on"],
])("takes a file that a script only tests for as an input: %s", ([line, path]) => {
  const cwd = scratchFolder();
  writeFiles(cwd, { "setup.sh": `# test -f notes.md\n${line}\ntrue\n` });
  const observe = watchInputs(cwd, ["setup.sh"], "sh setup.sh");
  execFileSync("sh", ["setup.sh"], { cwd });
  const inputs = observe();
  expect(changesInputs(inputs, [{ path, added: true }], [dirname(path)])).toBe(true);
  expect(changesInputs(inputs, [{ path: "notes.md", added: true }], [])).toBe(false);
});

it.for([
  { path: "schema/a.sql", added: false, changes: true },
  { path: "schema/c.sql", added: true, changes: true },
  { path: "schema/more/d.sql", added: true, changes: true },
  { path: "web/package.json", added: true, changes: true },
  { path: "schema/notes.md", added: true, changes: false },
  { path: "other.sql", added: true, changes: false },
  { path: "src/main.js", added: false, changes: false },
])("takes $path for an input: $changes", ({ changes, ...difference }) => {
  const inputs = { read: ["schema/a.sql", "package.json"], listed: [".", "schema"] };
  expect(changesInputs(inputs, [difference], ["schema/more"])).toBe(changes);
  expect(changesInputs({ read: null, listed: [] }, [difference], [])).toBe(true);
});

it("moves a folder's path and no path that only starts like it", () => {
  const folder = fc.stringMatching(/^\/[a-zé $(+.]{1,8}\/[a-z]{1,8}$/);
  fc.assert(
    fc.property(folder, folder, (from, to) => {
      const text = (path: string) => `#!${path}/bin/python\n'${path}' ${from}-lib .${from} next${from}`;
      expect(String(moved(Buffer.from(text(from)), [[from, to]]))).toBe(text(to));
    }),
    { seed: 1 },
  );
});
