import { expect, it } from "vitest";
import { mergeSettings, parseSettings } from "./settings.ts";

it("reads comments, trailing commas and variables, and leaves strings alone", () => {
  const source = '{ // note\n "url": "http://a/*b*/,}", /* note */ "steps": {env:STEPS}, "list": [1,], }';
  expect(parseSettings(source, "/a/opencode.json", { STEPS: "3" })).toEqual({
    url: "http://a/*b*/,}",
    steps: 3,
    list: [1],
    plugin: [],
  });
});

it("makes paths absolute that are relative to the file", () => {
  const source = JSON.stringify({ a: "{file:../a} {file:~/b}", plugin: ["./p.js", "named", ["./q.js", { on: 1 }]] });
  expect(parseSettings(source, "/x/y/opencode.json", {})).toEqual({
    a: "{file:/x/a} {file:~/b}",
    plugin: ["/x/y/p.js", "named", ["/x/y/q.js", { on: 1 }]],
  });
});

it("names a broken file without quoting it", () => {
  expect(() => parseSettings('{"apiKey": made-up}', "/a.json", {})).toThrow(
    /^\/a.json does not hold valid \D+settings\.$/,
  );
});

it("lets later layers win, and adds up instructions", () => {
  const layers = [
    { agent: { a: { x: 1, y: 1 } }, instructions: ["one"] },
    { agent: { a: { y: 2 } }, instructions: ["two"] },
  ];
  expect(mergeSettings(layers)).toEqual({ agent: { a: { x: 1, y: 2 } }, instructions: ["one", "two"], plugin: [] });
});
