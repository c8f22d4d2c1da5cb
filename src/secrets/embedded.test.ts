import fc from "fast-check";
import { expect, it } from "vitest";
import { holds, textOf } from "../../test/support/fuzz.ts";
import { separateAddresses, separateOptions } from "./embedded.ts";

// With a slash after an @, the rest of a password is a host to every reader.
const secret = fc.stringMatching(/^Zq[\w:/!+=%~-]{3,10}[\w@:!+=%~-]{3,10}$/);
const word = fc.stringMatching(/^Zq[\w-]{16,24}$/);
const host = fc.constantFrom("mirror.test", "10.0.0.7:8081", "[::1]:4873", "localhost");
const path = fc.constantFrom("", "/", "/simple/", "/@scope/a", "/a?arch=x64");
const clean = fc.tuple(host, path).map(([name, rest]) => `https://${name}${rest}`);
const address = fc.oneof(
  clean.map((bare) => ({ written: bare, bare, secrets: [] })),
  fc
    .tuple(clean, secret)
    .map(([bare, it]) => ({ written: bare.replace("//", () => `//me:${it}@`), bare, secrets: [it] })),
  fc.tuple(clean, word).map(([bare, it]) => ({ written: bare.replace("//", `//${it}@`), bare, secrets: [it] })),
  fc.tuple(clean, word).map(([bare, it]) => ({
    written: `${bare}${bare.includes("?") ? "&" : "?"}access_token=${it}`,
    bare,
    secrets: [it],
  })),
  fc.tuple(host, word).map(([name, it]) => ({
    written: `https://${name}/t/${it}/main`,
    bare: `https://${name}/main`,
    secrets: [it],
  })),
);

it("takes the credentials out of any list of addresses, and nothing else", () =>
  holds(
    fc.property(fc.array(address, { maxLength: 4 }), fc.constantFrom(",", "|", " "), (addresses, separator) => {
      const { rest, secrets } = separateAddresses(addresses.map(({ written }) => written).join(separator));
      expect(rest).toBe(addresses.map(({ bare }) => bare).join(separator));
      expect(secrets).toEqual(expect.arrayContaining(addresses.flatMap((each) => each.secrets)));
    }),
    2000,
  ));

it("leaves out each option that sets a secret, and keeps the others in order", () => {
  const harmless = fc.constantFrom(
    ...[
      "-Xmx2g",
      "-Dtoken.limit=5",
      "-DMAX_TOKEN=4096",
      '-Dname="a b"',
      "-Djavax.net.ssl.trustStorePassword=changeit",
      "-Dcache.bypass=all",
    ],
    "-Drepo=ssh://git@host.test/a",
  );
  const forms = [
    "-Drepo.password=$",
    '-Dsonar.token="$ x"',
    "--api-key $",
    "'-ldflags=-X main.apiKey=$'",
    "-setcookie $",
  ];
  const option = fc.oneof(
    harmless.map((text) => ({ text, secret: null })),
    fc
      .tuple(fc.constantFrom(...forms), secret)
      .map(([form, it]) => ({ text: form.replace("$", () => it), secret: it })),
  );
  return holds(
    fc.property(fc.array(option, { maxLength: 6 }), (options) => {
      const { rest, secrets } = separateOptions(options.map(({ text }) => text).join(" "));
      expect(rest).toBe(options.flatMap(({ text, secret }) => (secret ? [] : text)).join(" "));
      for (const { secret } of options) if (secret) expect(secrets.join("\n")).toContain(secret);
    }),
    2000,
  );
});

it("changes no text in which it finds no secret", () =>
  holds(
    fc.property(textOf(["://", "https", "@", ":", "/", "?", "&", "a", "=", "%", " ", '"', "token", "-D"]), (text) => {
      const { rest, secrets } = separateOptions(text);
      if (secrets.length === 0) expect(rest).toBe(text);
    }),
    2000,
  ));

it("does not take a person's name for a token", () => {
  expect(separateAddresses("https://jonathan@mirror.test/simple").secrets).not.toContain("jonathan");
});
