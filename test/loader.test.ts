import { execFileSync } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchFolder } from "./support/scratch.ts";

it("keeps bytecode apart for each Node, because one crashes on another's", () => {
  const copy = scratchFolder();
  for (const name of ["dist", "package.json"])
    cpSync(name, join(copy, name), { recursive: true, filter: (path) => !/\.v8|\/board$/.test(path) });
  const cachesAfterStartAs = (version: string) => {
    const pretend = `data:text/javascript,Object.defineProperty(process, "version", { value: "${version}" })`;
    execFileSync(process.execPath, ["--import", pretend, join(copy, "dist/cli.cjs"), "list"], { env: { HOME: copy } });
    return readdirSync(join(copy, "dist/programs")).filter((name) => name.endsWith(".v8")).length;
  };
  expect(["v20.19.6", "v20.19.6", "v20.20.2"].map(cachesAfterStartAs)).toEqual([1, 1, 2]);
});
