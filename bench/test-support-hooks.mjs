// Module hooks with which a benchmark can import what the tests use, which is TypeScript and expects Vitest.
import { readFile } from "node:fs/promises";
import { transform } from "esbuild";

export function resolve(specifier, context, next) {
  return next(specifier === "vitest" ? new URL("cleanups.mjs", import.meta.url).href : specifier, context);
}

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const { code } = await transform(await readFile(new URL(url), "utf8"), { loader: "ts" });
  return { format: "module", source: code, shortCircuit: true };
}
