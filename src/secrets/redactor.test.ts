import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { holds, textOf } from "../../test/support/fuzz.ts";
import { MASK, Redactor } from "./redactor.ts";
import { RedactedStream, RedactedTail } from "./stream.ts";
import { secretValues } from "./variables.ts";

const SECRETS = ["hunter2hunter2", 'quote"and/slash', "2hunter-overlaps"];
const redactor = new Redactor(SECRETS);
const body = (length: number) => "Ab1".repeat(length).slice(0, length);

const SHAPED = [
  [`sk-ant-${body(30)}`, "sk-[redacted]"],
  [`ghp_${body(36)}`, "ghp_[redacted]"],
  [`AKIA${"A1".repeat(8)}`, "AKIA[redacted]"],
  [`Authorization: Bearer ${body(24)}`, "Authorization: Bearer [redacted]"],
  [`eyJ${body(30)}.${body(30)}.${body(30)}`, "eyJ[redacted]"],
  ["postgres://app:s3cr3t@db/shop", "postgres://app:[redacted]@db/shop"],
  [
    `-----BEGIN RSA PRIVATE KEY-----\n${body(64)}\n${body(9)}=\n-----END`,
    "-----BEGIN RSA PRIVATE KEY-----[redacted]-----END",
  ],
  [`\\nxoxb-${body(24)}`, "\\nxoxb-[redacted]"],
];

describe("redaction", () => {
  it.for(SHAPED)("masks %s", ([text, masked]) => {
    expect(redactor.text(`(${text})`)).toBe(`(${masked})`);
  });

  it.for([
    "task-with-a-very-long-branch-name-indeed",
    "npm_config_registry_for_this_project_only",
    "http://localhost:3000/users/me@example.com",
    "Bearer tokens are accepted",
    "-----BEGIN PRIVATE KEY----- starts a key, and then come the lines of it",
  ])("leaves %s alone", (text) => {
    expect(redactor.text(text)).toBe(text);
  });

  it("masks a value also where it is escaped for JSON or a URL, or overlaps another", () => {
    expect(
      redactor.text(`${JSON.stringify(SECRETS[1])} ${encodeURIComponent(SECRETS[1])} hunter2hunter2hunter-overlaps`),
    ).toBe('"[redacted]" [redacted] [redacted]');
  });

  it("masks keys, nested strings and fields named like credentials, and changes nothing else", () => {
    const data = { [SECRETS[0]]: [SECRETS[0], 1, null], headers: { "X-Api-Key": "abc" }, password: { type: "string" } };
    expect(redactor.data(data)).toEqual({
      "[redacted]": ["[redacted]", 1, null],
      headers: { "X-Api-Key": "[redacted]" },
      password: { type: "string" },
    });
    expect(data.headers["X-Api-Key"]).toBe("abc");
  });

  it("masks a long secret of digits where it comes as a number", () => {
    const digits = new Redactor(["4815162342", "200000"]);
    expect(digits.data([4815162342, 4815162343, 200000])).toEqual([MASK, 4815162343, 200000]);
  });

  it("masks each value of a credential field that has several", () => {
    expect(redactor.data({ "set-cookie": ["a=1", "b=2"] })).toEqual({ "set-cookie": [MASK, MASK] });
  });

  it("keeps each line of a diff and its sign, and no secret", async () => {
    const content = textOf([...SECRETS, ...SHAPED.map(([text]) => text), ..."+- \r\n"], 6);
    const property = fc.property(content, fc.constantFrom(..."+- "), (text, sign) => {
      const patch = text.replace(/(?<=^|\n)/g, sign);
      const masked = redactor.patch(patch);
      expect(masked.split("\n").map((line) => line[0])).toEqual(patch.split("\n").map(() => sign));
      for (const secret of SECRETS) expect(masked).not.toContain(secret);
    });
    await holds(property, 300);
  });
});

describe("a stream", () => {
  const part = fc.oneof(
    fc.constantFrom(...SECRETS, ...SHAPED.map(([text]) => text), "hunter", "sk-", " ", "\n", "😀", ".".repeat(300)),
    fc.string({ maxLength: 6 }),
  );
  const cutText = fc
    .tuple(fc.array(part, { maxLength: 8 }), fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 }))
    .map(([parts, sizes]) => {
      const text = parts.join("");
      const chunks = [];
      for (let at = 0; at < text.length; at += chunks.at(-1).length)
        chunks.push(text.slice(at, at + sizes[chunks.length % sizes.length]));
      return chunks;
    });

  it("gives the same text wherever it is cut", async () => {
    await holds(
      fc.property(cutText, (chunks) => {
        const stream = new RedactedStream(redactor);
        expect(chunks.map((chunk) => stream.write(chunk)).join("") + stream.end()).toBe(redactor.text(chunks.join("")));
      }),
      1000,
    );
  });

  it("masks nothing of a long word that has a credential's lead in its middle", () => {
    const text = `0eyJ${body(400)}`;
    const stream = new RedactedStream(redactor);
    expect([...text].map((character) => stream.write(character)).join("") + stream.end()).toBe(text);
  });

  it("lets no secret out when it pauses after every chunk", async () => {
    await holds(
      fc.property(cutText, (chunks) => {
        const stream = new RedactedStream(redactor);
        const given = chunks.map((chunk) => stream.write(chunk) + stream.pause()).join("") + stream.end();
        for (const secret of SECRETS) expect(given).not.toContain(secret.slice(4));
        expect(given.isWellFormed()).toBe(true);
      }),
      1000,
    );
  });

  it("gives the same text wherever it is cut, also where credentials run into each other", async () => {
    const leads = [
      "sk-",
      "ghp_",
      "AKIA",
      "eyJ",
      "Bearer ",
      "Authorization: basic ",
      "://",
      "-----BEGIN PRIVATE KEY-----",
    ];
    const text = textOf([
      ...leads,
      ...leads,
      ...":@-. \n",
      "\\n",
      "\x1b[0m",
      "hunter2",
      body(9),
      body(33),
      "A1".repeat(8),
    ]);
    const property = fc.property(text, fc.integer({ min: 1, max: 40 }), (whole, size) => {
      const stream = new RedactedStream(redactor);
      const chunks = whole.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
      expect(chunks.map((chunk) => stream.write(chunk)).join("") + stream.end()).toBe(redactor.text(whole));
    });
    await holds(property, 300);
  });

  // If each lead were followed to the end at each write, this would outlast the test's limit.
  it("keeps up with output that is full of leads", () => {
    const output = `${"-eyJ".repeat(4000)} and more`;
    for (let write = 0; write < 4000; write++) expect(redactor.settledLength(output)).toBe(output.length);
  });

  it("that is cut to its end never starts inside a secret", () => {
    const tail = new RedactedTail(redactor, 16);
    for (const chunk of ["key hunter2", "hunter2 and more"]) tail.write(chunk);
    expect(tail.end()).toBe("dacted] and more");
  });
});

it("takes for secrets the values of sensitive variables, passed on or not", () => {
  const env = {
    GITHUB_TOKEN: "by-its-name",
    CUSTOM_HEADERS: "by-the-contract",
    LICENCE: "listed-and-0paque-enough",
    AWS_SECRET_ACCESS_KEY: `/${body(39)}`,
    NODE_ENV: "development",
    GIT_AUTHOR_NAME: "Somebody",
    SSH_AUTH_SOCK: "/run/user/1000/ssh",
    USE_TOKEN: "true",
    BUILD: "unlisted-and-0paque-enough",
  };
  expect(secretValues(env, { sensitive: ["CUSTOM_HEADERS"], listed: ["LICENCE", "NODE_ENV"] })).toEqual(
    Object.values(env).slice(0, 4),
  );
});

it.for(["+", "-", " "])("a key of several lines is masked in a diff with the sign '%s', and no line moves", (sign) => {
  const body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIB", "AQC7VJTUt9Us8cKjMzEfYyjiWA4R4/M2bS1GB4t7NXp98C3S"];
  const diff = (lines: string[]) =>
    `@@ -1 +1 @@\n${["-----BEGIN PRIVATE KEY-----", ...lines, "-----END PRIVATE KEY-----"].map((line) => `${sign}${line}\n`).join("")}+after\n`;
  expect(new Redactor([]).patch(diff(body))).toBe(diff([MASK, MASK]));
});

it("lets a pause give away no more than a quarter of a short secret", () => {
  const stream = new RedactedStream(new Redactor(["hunter2"]));
  expect(stream.write("it is hunt") + stream.pause()).toBe("it is ");
  expect(stream.write("er2") + stream.end()).toBe("[redacted]");
});
