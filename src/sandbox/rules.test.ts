import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import { withoutCredentials } from "../secrets/settings.ts";
import { findDenials } from "./denials.ts";
import { layOut, mountOver } from "./layout.ts";
import { portsInNetstat } from "./listening.ts";
import type { Plan } from "./mechanism.ts";
import { ownProxies, withoutProxies } from "./own-proxy.ts";
import { seatbelt } from "./seatbelt.ts";

describe("rules", () => {
  it("are decided by the deepest, on real paths", () => {
    const root = scratchFolder();
    writeFiles(root, { "keys/known": "", "keys/secret": "", "keys-too/file": "" });
    symlinkSync("keys", join(root, "link"));
    const { mounts } = layOut([
      { path: join(root, "keys/known"), access: "read" },
      { path: join(root, "link"), access: "hide" },
      { path: root, access: "write" },
    ]);
    const access = (name: string) => mountOver(mounts, join(root, name)).access;
    expect(["keys/known", "keys/secret", "keys-too/file"].map(access)).toEqual(["read", "hide", "write"]);
  });

  it.for(["guard", "copy"] as const)(
    "do not let a link that is planted under a %s's name show what is hidden",
    (access) => {
      const root = scratchFolder();
      writeFiles(root, { "keys/secret": "" });
      mkdirSync(join(root, "state"));
      symlinkSync("../keys/secret", join(root, "state/settings.json"));
      const { mounts } = layOut([
        { path: join(root, "keys"), access: "hide" },
        { path: join(root, "state"), access: "write" },
        { path: join(root, "state/settings.json"), access },
      ]);
      expect(mountOver(mounts, join(root, "keys/secret")).access).toBe("hide");
    },
  );
});

it("takes the credentials out of settings, and leaves the rest", () => {
  const forms = [
    "//npm.test/:_authToken=@",
    "_auth = @",
    "//npm.test/:_password=@",
    '  npmAuthToken: "@"',
    "index-url = https://me:@%40x",
    "\textraheader = AUTHORIZATION: basic @",
    'key="-----BEGIN PRIVATE KEY-----@"',
    '\thelper = "!f() { \\\n echo password=@; \\\n }; f"',
    'BUNDLE_GEMS__TEST: "me:@"',
    "gpr.key=@",
    "nexusPwd=@",
    'BUNDLE_HTTPS://GEMS__TEST/ACME/: "me:@"',
    'BUNDLE_GEM__FURY__IO: "@"',
    "  - https://conda.test/t/@/main",
    "database = postgres://me:@%40db/shop",
    "<server><password>@</password></server>",
    '[env]\nSHOP = "@"\n[tools]',
    '[url "https://@%40git.test/"]',
  ];
  const kept = [
    "registry=https://npm.test/",
    "url = https://git.test/django_auth.git",
    "[user]",
    "\tname = Token Holder",
  ];
  const secret = fc.stringMatching(/^Z[A-Za-z0-9_-]{12}$/);
  fc.assert(
    fc.property(fc.subarray(forms), secret, fc.constantFrom("\n", "\r\n"), (chosen, value, end) => {
      const lines = chosen.map((form) => form.replace("@", value).replace("%40", "@"));
      const scrubbed = withoutCredentials([...lines, ...kept].join(end));
      expect(scrubbed).not.toContain(value);
      expect(scrubbed).not.toContain("f()");
      expect(scrubbed.endsWith(kept.join(end))).toBe(true);
    }),
    { seed: 1 },
  );
});

it("takes a runtime's own proxy out of its settings, and keeps it for the way out", () => {
  const name = fc.constantFrom("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "NO_PROXY", "ALL_PROXY");
  const value = fc.stringMatching(/^http:\/\/me:[A-Za-z0-9%]{8}@proxy\.test:3128$/);
  const forms = [
    '{\r\n "env": { "NAME" : "VALUE", "KEPT": "1" }, "command": "no_proxy=* curl x" }',
    "KEPT=1\nexport NAME='VALUE'\r\n",
    "NAME=VALUE # ours\nKEPT=1",
  ];
  const folder = scratchFolder();
  fc.assert(
    fc.property(name, value, fc.constantFrom(...forms), (variable, address, form) => {
      const settings = form.replace("NAME", variable).replace("VALUE", address);
      writeFiles(folder, { settings });
      const rules = [{ path: join(folder, "settings"), access: "reroute" } as const];
      expect(ownProxies(rules)).toEqual({ [variable.toLowerCase()]: address });
      const expected = form.replace("NAME", `OUTSIDE_${variable}`).replace(/VALUE( # ours)?/, "");
      expect(withoutProxies(settings)).toBe(expected);
    }),
    { seed: 1 },
  );
});

it("protects a name that is missing, where the sandbox goes by names", () => {
  const root = scratchFolder();
  const rules = [
    { path: root, access: "write" },
    { path: join(root, "hooks"), access: "guard" },
  ] as const;
  expect(mountOver(layOut([...rules], [], true).mounts, join(root, "hooks/start")).access).toBe("read");
});

it.for([
  ["Error: EROFS: read-only file system, open '/opt/x'", "writing /opt/x"],
  ["sh: 1: cannot create /opt/x: Read-only file system", "writing /opt/x"],
  ["Error: connect ECONNREFUSED 127.0.0.1:6379", "connecting to localhost:6379"],
  ["Error: getaddrinfo EAI_AGAIN shop.test", "a connection that did not go through the proxy"],
  ["chmod: /tree/x: Operation not permitted", undefined],
  ["cat: /opt/x: No such file or directory", undefined],
])("reads %j as %s", ([line, what]) => {
  expect(
    findDenials(line, { mounts: [{ path: "/tree", access: "write" }], network: "public", worktree: null })[0]?.what,
  ).toBe(what);
});

describe("the Seatbelt profile", () => {
  const profile = (plan: Partial<Plan>) => {
    const base = {
      mounts: [],
      links: [],
      aliases: [],
      preferences: [],
      worktree: null,
      disposable: false,
      ports: { closed: [] },
      keychain: false,
      git: [],
    };
    return seatbelt.wrap({ ...base, folder: scratchFolder(), ...plan }).command[2].split("\n");
  };

  it("denies by default, and puts deeper rules last, where they win", () => {
    const home = scratchFolder();
    writeFiles(home, { ".belay/tree/a": "", ".npmrc": "_auth=a\n" });
    const lines = profile({
      mounts: [
        { path: `${home}/.belay/tree`, access: "write" },
        { path: `${home}/.belay`, access: "hide" },
        { path: `${home}/.npmrc`, access: "scrub" },
      ],
    });
    expect(lines[1]).toBe("(deny default)");
    expect(lines.filter((line) => line.includes(home)).map((line) => line.replace(home, "~"))).toEqual([
      '(deny file-read* (subpath "~/.belay"))',
      '(deny file-write* (subpath "~/.belay"))',
      '(deny file-read* (subpath "~/.npmrc"))',
      '(deny file-write* (subpath "~/.npmrc"))',
      '(allow file-read* (subpath "~/.belay/tree"))',
      '(allow file-write* (subpath "~/.belay/tree"))',
      '(deny file-write-unlink (literal "~/.belay/tree"))',
    ]);
  });

  it("keeps a path from being read as a rule", () => {
    expect(profile({ mounts: [{ path: '/a\\")) (allow default', access: "read" }] })).toContain(
      '(allow file-read* (subpath "/a\\\\\\")) (allow default"))',
    );
  });

  it("opens only the loopback, without the ports of the user's services, unless the network is shared", () => {
    const netstat = "tcp4  0  0  127.0.0.1.5432  *.*  LISTEN\ntcp4  0  0  10.0.0.2.50000  10.0.0.9.443  ESTABLISHED\n";
    const remote = (ports: Plan["ports"]) =>
      profile({ ports }).flatMap(
        (line) =>
          line
            .match(/^\((\w+) .*remote ip "([^"]*)"/)
            ?.slice(1)
            .join(" ") ?? [],
      );
    expect(remote({ closed: portsInNetstat(netstat) })).toEqual(["allow localhost:*", "deny localhost:5432"]);
    expect(remote(null)).toEqual(["allow *:*"]);
  });

  it("opens the Keychain only to a runtime that signs in through it", () => {
    expect([true, false].map((keychain) => profile({ keychain }).join().includes("securityd.xpc"))).toEqual([
      true,
      false,
    ]);
  });
});
