import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { locateLink, locateRemote } from "../src/forges/locate.ts";
import { createRepository, git, scratchFolder, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const lookup = {
  signal: new AbortController().signal,
  forges: {
    "Git.Example.com": { kind: "gitea", url: "https://code.example.com/git" },
    "lab.example.com:8443": { kind: "gitlab" },
  },
} as const;

it.each([
  ["https://github.com/acme/shop.git", "GitHub https://github.com acme/shop"],
  ["https://me:token@GitHub.com/acme/shop/", "GitHub https://github.com acme/shop"],
  ["ssh://git@ssh.github.com:443/acme/shop.git", "GitHub https://github.com acme/shop"],
  ["work:acme/shop", "GitHub https://github.com acme/shop"],
  ["lab:team/sub/shop.git", "GitLab https://gitlab.com team/sub/shop"],
  ["https://lab.example.com:8443/team/shop", "GitLab https://lab.example.com:8443 team/shop"],
  ["ssh://git@git.example.com:2222/git/shop.git", "Gitea https://code.example.com/git git/shop"],
  ["https://code.example.com/git/acme/shop.git", "Gitea https://code.example.com/git acme/shop"],
  ["git@codeberg.org:acme/shop.git", "Gitea https://codeberg.org acme/shop"],
  ["https://github.com.example.org/acme/shop", undefined],
  ["git@github.com:../../user", undefined],
  ["/srv/git/github.com/acme/shop.git", undefined],
])("finds the forge of %s", async (address, expected) => {
  const home = scratchFolder();
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const path = createRepository(join(home, "shop"), null);
  writeFiles(home, { ssh: '#!/bin/sh\n[ "$1 $2" = "-G work" ] && echo "hostname github.com"\n' });
  chmodSync(join(home, "ssh"), 0o755);
  git(path, "config", "core.sshCommand", join(home, "ssh"));
  git(path, "config", "url.git@gitlab.com:.insteadOf", "lab:");
  git(path, "remote", "add", "origin", address);
  const found = await locateRemote({ path }, "origin", lookup);
  expect(found && `${found.vendor.name} ${found.host.url} ${found.project}`).toBe(expected);
});

it("reads the links of issues and pull requests", async () => {
  const links = ["https://gitlab.com/a/b/c/-/issues/4#note_1", "https://github.com/a/issues/pull/5/files?w=1"];
  expect(await Promise.all(links.map((link) => locateLink(link, lookup)))).toMatchObject([
    { project: "a/b/c", number: 4, isIssue: true },
    { project: "a/issues", number: 5, isIssue: false },
  ]);
});

it.each([
  [{ kind: "gitea", token: "ghp_0123456789abcdef" }, "not the token itself"],
  [{ kind: "gitea", token: "MY_FORGE" }, "would put it into a sandbox"],
  [{ kind: "forge" }, "must be one of"],
  [{ kind: "gitea", url: "https://me:secret@git.example.com" }, "must be the address of its pages"],
])("refuses the forge %j", async (forge, words) => {
  const world = createWorld({}, { passed: ["MY_FORGE"], settings: { forges: { "git.example.com": forge } } });
  expect((await world.run()).json.error.message).toContain(words);
});
