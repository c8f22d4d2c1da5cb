import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { BelayError, toProblem } from "../model/error.ts";
import type { RepositorySettings } from "./repository-settings.ts";

/** The text of a file in one folder, or undefined if there is none. */
export type ReadFile = (name: string) => string | undefined;

interface Proposal {
  ecosystem: string;
  setup?: string;
  checks: Record<string, string>;
}

const NODE_INSTALLERS = [
  { lock: "pnpm-lock.yaml", tool: "pnpm", setup: "pnpm install --frozen-lockfile" },
  { lock: "yarn.lock", tool: "yarn", setup: "yarn install --frozen-lockfile" },
  { lock: "bun.lock", tool: "bun", setup: "bun install --frozen-lockfile" },
  { lock: "bun.lockb", tool: "bun", setup: "bun install --frozen-lockfile" },
  { lock: "package-lock.json", tool: "npm", setup: "npm ci" },
];

const names = z.record(z.string(), z.string()).default({});
const packageJson = z.object({ scripts: names, dependencies: names, devDependencies: names });

function node(read: ReadFile): Proposal | undefined {
  const source = read("package.json");
  if (source === undefined) return undefined;
  const { scripts, dependencies, devDependencies } = parsePackage(source);
  const installer = NODE_INSTALLERS.find(({ lock }) => read(lock) !== undefined);
  const tool = installer?.tool ?? "npm";
  const needsInstall = Object.keys({ ...dependencies, ...devDependencies }).length > 0;
  // `npm init` writes a test script that only fails.
  const usable = ["test", "lint", "typecheck"].filter((name) => scripts[name]?.includes("no test specified") === false);
  return {
    ecosystem: "node",
    setup: installer?.setup ?? (needsInstall ? "npm install --no-package-lock" : undefined),
    checks: Object.fromEntries(
      usable.map((name) => [name, name === "test" && tool !== "bun" ? `${tool} test` : `${tool} run ${name}`]),
    ),
  };
}

function parsePackage(source: string): z.infer<typeof packageJson> {
  try {
    return packageJson.parse(JSON.parse(source));
  } catch (cause) {
    const message = `package.json cannot be read: ${toProblem(cause).message}`;
    throw new BelayError("invalid-package", message, "fix it, or write .belay/config.yaml yourself.", { cause });
  }
}

function python(read: ReadFile): Proposal | undefined {
  const project = ["pyproject.toml", "requirements.txt", "requirements-dev.txt"].flatMap((name) => read(name) ?? []);
  if (project.length === 0) return undefined;
  const [setup, run] =
    read("uv.lock") !== undefined
      ? ["uv sync --frozen", "uv run"]
      : read("poetry.lock") !== undefined
        ? ["poetry install", "poetry run"]
        : [undefined, "python3 -m"];
  const tools = { test: "pytest", lint: "ruff check", typecheck: "mypy ." };
  const used = Object.entries(tools).filter(([, tool]) => project.join().includes(tool.split(" ")[0] ?? ""));
  return {
    ecosystem: "python",
    setup,
    checks: Object.fromEntries(used.map(([name, tool]) => [name, `${run} ${tool}`])),
  };
}

const BY_FILE: Record<string, Proposal> = {
  "Cargo.toml": { ecosystem: "rust", setup: "cargo fetch", checks: { test: "cargo test" } },
  "go.mod": { ecosystem: "go", setup: "go mod download", checks: { test: "go test ./...", lint: "go vet ./..." } },
  ".rspec": { ecosystem: "ruby", setup: "bundle install", checks: { test: "bundle exec rspec" } },
  "pom.xml": { ecosystem: "maven", checks: { test: "mvn --batch-mode test" } },
  gradlew: { ecosystem: "gradle", checks: { test: "./gradlew test" } },
};

function make(read: ReadFile): Record<string, string> {
  const targets = ["test", "lint", "check"].filter((name) =>
    new RegExp(`^${name} *:(?!=)`, "m").test(read("Makefile") ?? ""),
  );
  return Object.fromEntries(targets.map((name) => [name, `make ${name}`]));
}

export function readerOf(folder: string): ReadFile {
  return (name) => {
    const file = join(folder, name);
    return statSync(file, { throwIfNoEntry: false })?.isFile()
      ? new TextDecoder().decode(readFileSync(file))
      : undefined;
  };
}

/** Setup and checks that fit the files at a repository's root. */
export function proposeSettings(repository: string): RepositorySettings {
  const read = readerOf(repository);
  const byFile = Object.entries(BY_FILE).flatMap(([name, proposal]) => (read(name) === undefined ? [] : proposal));
  const proposals = [node(read), python(read), ...byFile].filter((proposal) => proposal !== undefined);
  const checks: Record<string, string> = {};
  for (const proposal of proposals) {
    for (const [name, command] of Object.entries(proposal.checks)) {
      checks[name in checks ? `${proposal.ecosystem}-${name}` : name] = command;
    }
  }
  return {
    setup: proposals.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    checks: Object.keys(checks).length > 0 ? checks : make(read),
  };
}
