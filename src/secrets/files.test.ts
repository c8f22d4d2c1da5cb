import fc from "fast-check";
import { expect, it } from "vitest";
import { secretsInFile } from "./files.ts";

it("finds a secret however its file spells it", () => {
  const forms = [
    "API_KEY=@",
    'export DB_PASSWORD="@" # ours',
    "SESSION_SECRET = '@'",
    "DATABASE_URL=postgres://me:@\0db/shop",
    '{ "clientSecret": "@", "port": 3000 }',
    "auth_token: @",
  ];
  fc.assert(
    fc.property(
      fc.constantFrom(...forms),
      fc.stringMatching(/^Z[\w-]{6,20}$/),
      fc.constantFrom("\n", "\r\n"),
      (form, secret, end) => {
        const line = form.replace("@", secret).replace("\0", "@");
        expect(secretsInFile(["PORT=3000", line, "HOST=localhost", ""].join(end))).toEqual([secret]);
      },
    ),
    { seed: 1 },
  );
});

it.for([
  ["STRIPE=rk9f83hd72ks01ma", ["rk9f83hd72ks01ma"]],
  ["0123456789abcdef0123456789abcdef\n", ["0123456789abcdef0123456789abcdef"]],
  ["DB_PASSWORD=postgres\nMODEL=large-model-2026-01\nTOKEN=$OTHER\nKEY_FILE=/etc/key", []],
] as const)("reads %j", ([text, secrets]) => {
  expect(secretsInFile(text)).toEqual(secrets);
});
