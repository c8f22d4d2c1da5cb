import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { holds, textOf } from "../../test/support/fuzz.ts";
import type { SandboxPolicy } from "../model/sandbox.ts";
import { Gate } from "./gate.ts";
import { formatTarget, isListed, parseHost } from "./hosts.ts";
import { upstreamFor } from "./upstream.ts";

// A gate only judges: with the resolver injected, nothing here is looked up or dialled.

const PUBLIC = "203.0.113.7";

function open(
  addresses: string[],
  rules: Partial<SandboxPolicy> = {},
  answer = async (): Promise<boolean | undefined> => false,
) {
  const seen = { asked: [] as string[], resolved: [] as string[], reported: [] as unknown[] };
  const gate = new Gate({
    ask: (host) => (seen.asked.push(host) ? answer() : Promise.reject()),
    report: (...report) => seen.reported.push(report),
    resolve: async (name) => (seen.resolved.push(name) ? addresses : []),
  });
  const lists = { paths: [], endpoints: [], ownHosts: [], backgroundHosts: [], allowHosts: [] };
  const policy: SandboxPolicy = { ...lists, keychain: false, network: "public", ...rules };
  return { ...seen, admit: (name: string, port = 443) => gate.admit({ name, port }, policy) };
}

describe("a public network", () => {
  it("admits a public address unasked, and reports its host once", async () => {
    const { admit, asked, reported } = open([PUBLIC]);
    await admit("shop.test");
    expect(await admit("shop.test")).toEqual({ refusal: null, addresses: [PUBLIC] });
    expect({ asked, reported }).toEqual({ asked: [], reported: [["shop.test:443", null, false]] });
  });

  it.for(
    "127.0.0.2 10.1.2.3 172.16.0.1 192.168.0.1 169.254.169.254 100.64.0.1 0.0.0.0 ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1".split(
      " ",
    ),
  )("refuses a name that also leads to %s", async (address) => {
    const { admit, asked } = open([PUBLIC, address]);
    expect((await admit("shop.test")).refusal).toBe(`it leads to ${address}, a local or private address`);
    expect(asked).toEqual(["shop.test:443"]);
  });

  it("judges a name again when its address changes", async () => {
    const addresses = [PUBLIC];
    const { admit } = open(addresses);
    expect((await admit("shop.test")).refusal).toBeNull();
    addresses[0] = "10.0.0.1";
    expect((await admit("shop.test")).refusal).toContain("10.0.0.1");
  });

  it.for(["db.test:5432", "*.test", "10.0.0.1:5432"])("admits a private address through %s", async (entry) => {
    expect((await open(["10.0.0.1"], { allowHosts: [entry] }).admit("db.test", 5432)).refusal).toBeNull();
  });

  it("does not take a runtime's own host for leave to go inward", async () => {
    expect((await open(["10.0.0.1"], { ownHosts: ["api.test"] }).admit("api.test")).refusal).not.toBeNull();
  });
});

describe("an allowlist", () => {
  const rules = { network: "allowlist", ownHosts: ["*.maker.test"], backgroundHosts: ["stats.test"] } as const;

  it("looks up only what is listed, and asks about the rest but for background calls", async () => {
    const { admit, asked, resolved } = open([PUBLIC], rules);
    const verdicts = await Promise.all(["api.maker.test", "notmaker.test", "stats.test"].map((name) => admit(name)));
    expect(verdicts.map(({ refusal }) => refusal === null)).toEqual([true, false, false]);
    expect({ asked, resolved }).toEqual({ asked: ["notmaker.test:443"], resolved: ["api.maker.test"] });
  });

  it("admits the usual registries unasked, but not where they take uploads, nor where downloads are closed", async () => {
    const hosts = ["registry.npmjs.org", "pypi.org", "upload.pypi.org", "crates.io", "gist.github.com"];
    const [usual, closed] = [open([PUBLIC], rules), open([PUBLIC], { ...rules, downloads: false })];
    for (const name of hosts) await Promise.all([usual.admit(name), closed.admit(name)]);
    expect({ usual: usual.resolved, closed: closed.resolved }).toEqual({ usual: hosts.slice(0, 2), closed: [] });
  });

  it("asks once for connections that wait together, and again if nobody decided", async () => {
    const answers = [undefined, true];
    const { admit, asked } = open([PUBLIC], rules, async () => answers.shift());
    await Promise.all([admit("shop.test"), admit("shop.test")]);
    expect(asked).toHaveLength(1);
    expect((await admit("shop.test")).refusal).toEqual(null);
    expect((await admit("shop.test")).refusal).toEqual(null);
    expect(asked).toHaveLength(2);
  });

  it("asks again when an approved name turns out to be private", async () => {
    const answers = [true, false];
    const { admit } = open(["10.0.0.1"], rules, async () => answers.shift());
    expect((await admit("shop.test")).refusal).toContain("10.0.0.1");
  });

  it("bounds what a program can put in the inbox and the journal", async () => {
    const waiting = open([PUBLIC], rules, () => new Promise(() => {}));
    for (let n = 0; n < 20; n++) void waiting.admit(`${n}.test`);
    expect({ refusal: (await waiting.admit("more.test")).refusal, asked: waiting.asked.length }).toEqual({
      refusal: expect.any(String),
      asked: 20,
    });

    const busy = open([PUBLIC]);
    for (let n = 0; n < 1000; n++) await busy.admit(`${n}.test`);
    expect((await busy.admit("more.test")).refusal).toContain("limit of 1000 hosts");
    expect({ refusal: (await busy.admit("0.test")).refusal, reported: busy.reported.length }).toEqual({
      refusal: null,
      reported: 1000,
    });
  });
});

describe("hosts", () => {
  it("read back as they were written", async () => {
    const name = fc.oneof(fc.domain(), fc.ipV4(), fc.constantFrom("::1", "fd00::1"));
    const target = fc.record({ name, port: fc.oneof(fc.integer({ min: 1, max: 65535 }), fc.constantFrom(80, 443)) });
    await holds(
      fc.property(target, (each) => {
        expect(parseHost(formatTarget(each))).toEqual({ ...each });
        expect(isListed([formatTarget(each).toUpperCase()], each)).toBe(true);
        expect(isListed([formatTarget(each)], { ...each, port: each.port + 1 })).toBe(false);
      }),
    );
  });

  it("mean the same to the next reader, such as an upstream proxy, however they were written", async () => {
    const written = textOf([..."..:@[]/\\#%*。ßé１ \t", "localhost", "127", "0x7f", "1", "::", "%2e", "xn--", "a"], 6);
    const property = fc.property(written, (text) => {
      const name = parseHost(text)?.name;
      if (name !== undefined) expect(parseHost(formatTarget({ name, port: 81 }))).toEqual({ name, port: 81 });
    });
    await holds(property, 2000);
  });

  it("are refused in every spelling of a local address", async () => {
    const networks = fc.constantFrom([127, 0], [10, 9], [172, 31], [192, 168], [169, 254], [100, 64], [0, 0]);
    const hex = (bytes: number[]) => Buffer.from(bytes).toString("hex");
    const spelling = fc.constantFrom<(bytes: number[]) => string>(
      (bytes) => `${bytes.join(".")}.`,
      (bytes) => bytes.join("。"),
      (bytes) => bytes.map((byte) => `0${byte.toString(8)}`).join("%2e"),
      (bytes) => `0X${hex(bytes)}`,
      (bytes) => `shop.test@${Number.parseInt(hex(bytes), 16)}`,
      (bytes) => `[::${bytes.join(".")}]`,
      (bytes) => `[::FFFF:${hex(bytes.slice(0, 2))}:${hex(bytes.slice(2))}]`,
      (bytes) => `[64:ff9b::${bytes.join(".")}]`,
    );
    const property = fc.asyncProperty(networks, fc.nat(255), fc.nat(255), spelling, async (network, c, d, spell) => {
      const { name } = parseHost(spell([...network, c, d]));
      expect((await open([]).admit(name)).refusal).toBe("it is a local or private address");
    });
    await holds(property, 300);
  });

  it("go through this machine's proxy unless they are exempt", () => {
    const env = { HTTPS_PROXY: "proxy.test:3128", no_proxy: ".corp.test, 10.0.0.1" };
    const via = (name: string) => upstreamFor({ name, port: 443 }, "https", env)?.host;
    expect(["shop.test", "corp.test", "git.corp.test", "10.0.0.1", "localhost"].map(via)).toEqual([
      "proxy.test:3128",
      ...Array(4).fill(undefined),
    ]);
    expect(() => upstreamFor({ name: "shop.test", port: 443 }, "https", { ALL_PROXY: "socks5://proxy.test" })).toThrow(
      "no HTTP or HTTPS proxy",
    );
  });
});
