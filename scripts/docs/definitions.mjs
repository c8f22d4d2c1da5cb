// Loads what the reference is made from, straight from the source.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { ts } from "ts-json-schema-generator";

const ENTRY = `
  export { JSON_FLAG } from "./src/cli/flags.ts";
  export { catalog, createProgram } from "./src/cli/program.ts";
  export { batchFile } from "./src/config/batch-file.ts";
  export { homeSettings } from "./src/config/home-settings.ts";
  export { recipeSettings } from "./src/config/recipe.ts";
  export { repositorySettings } from "./src/config/repository-settings.ts";
  export { ERROR_CODES } from "./src/model/error-codes.ts";
  export { USUAL_HOSTS } from "./src/model/usual-hosts.ts";`;

/**
 * Turns the doc comment of each setting into a call of `describe`. The source does not call that itself, because it
 * copies a schema, and every command would pay for that as it starts.
 */
function withDescriptions(path) {
  const source = ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
  const insertions = [];
  const visit = (node) => {
    ts.forEachChild(node, visit);
    const comment = node.jsDoc?.at(-1).comment;
    if (!comment || !ts.isObjectLiteralExpression(node.parent)) return;
    const value = ts.isShorthandPropertyAssignment(node) ? `: ${node.name.text}` : "";
    insertions.push([node.end, `${value}.describe(${JSON.stringify(comment.replace(/\s+/g, " "))})`]);
  };
  visit(source);
  return insertions.reduceRight((text, [at, more]) => text.slice(0, at) + more + text.slice(at), source.text);
}

const plugin = {
  name: "definitions",
  setup({ onLoad, onResolve }) {
    onLoad({ filter: /src\/config\/[\w-]+\.ts$/ }, ({ path }) => ({ contents: withDescriptions(path), loader: "ts" }));
    // No store is opened, and the binding would not find its binary from the bundle's folder.
    onResolve({ filter: /^#sqlite$/ }, () => ({ path: "sqlite", namespace: "empty" }));
    onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "module.exports = {};" }));
  },
};

export async function loadDefinitions() {
  const folder = mkdtempSync(join(tmpdir(), "belay-docs-"));
  const outfile = join(folder, "definitions.cjs");
  try {
    await build({
      stdin: { contents: ENTRY, resolveDir: "." },
      outfile,
      bundle: true,
      platform: "node",
      external: Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies),
      define: { "import.meta.url": JSON.stringify(import.meta.url) },
      plugins: [plugin],
    });
    return createRequire(import.meta.url)(outfile);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
