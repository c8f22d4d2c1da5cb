import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import { openedFor, readHomeSettings } from "./home-settings.ts";
import { rememberHost } from "./remember-host.ts";

const shop = (below: string) => `# mine\nrepositories:\n  /shop:\n${below}`;

it.for([
  { name: "only a comment", text: "# mine\n" },
  { name: "an empty section", text: "approvals: ask\n# mine\nrepositories:\n" },
  { name: "an empty repository", text: shop("") },
  { name: "an empty list", text: shop("    sandbox:\n      allowHosts:\n") },
  { name: "a list on one line", text: shop("    sandbox: { allowHosts: [old.test] }\n"), before: ["old.test"] },
  { name: "a byte order mark and CRLF", text: `\ufeff${shop("    env: [A]\n").replaceAll("\n", "\r\n")}` },
])("adds a host once to settings with $name, and keeps their comment", ({ text, before = [] }) => {
  const home = scratchFolder();
  writeFiles(home, { "config.yaml": text });
  for (const _ of [1, 2]) rememberHost(readHomeSettings(home), "/shop", "new.test:443");
  const settings = readHomeSettings(home);
  expect(openedFor(settings, "/shop").allowHosts).toEqual([...before, "new.test:443"]);
  expect(readFileSync(settings.file, "utf8")).toContain("# mine");
});
