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
  warm?: string;
  checks: Record<string, string>;
}

const NODE_INSTALLERS = [
  { lock: "pnpm-lock.yaml", tool: "pnpm", setup: "pnpm install --frozen-lockfile" },
  { lock: ".yarnrc.yml", tool: "yarn", setup: "yarn install --immutable" },
  { lock: "yarn.lock", tool: "yarn", setup: "yarn install --frozen-lockfile" },
  { lock: "bun.lock", tool: "bun", setup: "bun install --frozen-lockfile" },
  { lock: "bun.lockb", tool: "bun", setup: "bun install --frozen-lockfile" },
  { lock: "package-lock.json", tool: "npm", setup: "npm ci" },
  { lock: "npm-shrinkwrap.json", tool: "npm", setup: "npm ci" },
  { lock: "pnpm-workspace.yaml", tool: "pnpm", setup: "pnpm install --no-lockfile" },
];

const names = z.record(z.string(), z.string()).default({});
const packageJson = z.object({
  scripts: names,
  dependencies: names,
  devDependencies: names,
  workspaces: z.unknown().optional(),
});

function node(read: ReadFile, alwaysInstall: boolean): Proposal | undefined {
  const source = read("package.json");
  if (source === undefined) return undefined;
  const { scripts, dependencies, devDependencies, workspaces } = parsePackage(source);
  const installer = NODE_INSTALLERS.find(({ lock }) => read(lock) !== undefined);
  const tool = installer?.tool ?? "npm";
  const needsInstall =
    alwaysInstall || workspaces !== undefined || Object.keys({ ...dependencies, ...devDependencies }).length > 0;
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

const REQUIREMENTS = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements/tests.txt"];
const PYTHON_TOOLS = { test: "pytest", lint: "ruff check", typecheck: "mypy ." };

function python(read: ReadFile): Proposal | undefined {
  const project = ["pyproject.toml", "setup.py", "setup.cfg", ...REQUIREMENTS]
    .flatMap((name) => read(name) ?? [])
    .join("\n");
  if (project === "") return undefined;
  const used = Object.entries(PYTHON_TOOLS).filter(([, tool]) => project.includes(tool.split(" ")[0] ?? ""));
  const programs = used.map(([, tool]) => tool.split(" ")[0] ?? "");
  const [setup, run] =
    read("uv.lock") !== undefined
      ? ["uv sync --frozen", "uv run --frozen"]
      : read("poetry.lock") !== undefined
        ? ["poetry install", "poetry run"]
        : withPip(read, programs);
  const hasTests = ["tests", "test"].some((folder) => read(`${folder}/__init__.py`) !== undefined);
  const builtIn = `${run}${run.endsWith("-m") ? "" : " python -m"} unittest`;
  return {
    ecosystem: "python",
    setup,
    checks: {
      ...(hasTests && { test: builtIn }),
      ...Object.fromEntries(used.map(([name, tool]) => [name, `${run} ${tool}`])),
    },
  };
}

/** The setup of an environment in the project, and how to run a tool in it. */
function withPip(read: ReadFile, programs: string[]): [setup: string, run: string] {
  const folder = ["venv", "env"].find((name) => read(`${name}/pyvenv.cfg`) !== undefined) ?? ".venv";
  const manifest = read("pyproject.toml") ?? "";
  const extras = manifest.split(/^(?=\[)/m).find((table) => table.startsWith("[project.optional-dependencies]")) ?? "";
  const extra = ["test", "tests", "testing", "dev"].find((name) => new RegExp(`^${name} *=`, "m").test(extras));
  const isPackage = /^\[(project|build-system)\]/m.test(manifest) || read("setup.py") !== undefined;
  const wanted = [
    ...(isPackage ? [extra ? `-e '.[${extra}]'` : "-e ."] : []),
    ...REQUIREMENTS.flatMap((name) => (read(name) === undefined ? [] : `-r ${name}`)),
    ...programs,
  ];
  // Before Python 3.13, an environment does not ignore itself.
  const create = `python3 -m venv ${folder} && echo '*' > ${folder}/.gitignore`;
  const install = wanted.length > 0 ? ` && ${folder}/bin/python -m pip install ${wanted.join(" ")}` : "";
  return [create + install, `${folder}/bin/python -m`];
}

const BY_FILE: Record<string, Proposal> = {
  "Cargo.toml": {
    ecosystem: "rust",
    setup: "cargo fetch",
    warm: "cargo test --no-run",
    checks: { test: "cargo test" },
  },
  "go.mod": {
    ecosystem: "go",
    setup: "go mod download",
    warm: "go test -exec=true ./... && go vet ./...",
    checks: { test: "go test ./...", lint: "go vet ./..." },
  },
  ".rspec": { ecosystem: "ruby", setup: "bundle install", checks: { test: "bundle exec rspec" } },
  // Maven fetches a part of its plugins only when a test runs.
  "pom.xml": {
    ecosystem: "maven",
    warm: "mvn --batch-mode test -Dmaven.test.failure.ignore",
    checks: { test: "mvn --batch-mode test" },
  },
  gradlew: { ecosystem: "gradle", warm: "./gradlew testClasses", checks: { test: "./gradlew test" } },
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

/** Setup and checks that fit the files at a repository's root. `alwaysInstall` is for one that has yet to declare packages. */
export function proposeSettings(repository: string, { alwaysInstall = false } = {}): RepositorySettings {
  const read = readerOf(repository);
  const byFile = Object.entries(BY_FILE).flatMap(([name, proposal]) => (read(name) === undefined ? [] : proposal));
  const proposals = [node(read, alwaysInstall), python(read), ...byFile].filter((proposal) => proposal !== undefined);
  const checks: Record<string, string> = {};
  for (const proposal of proposals) {
    for (const [name, command] of Object.entries(proposal.checks)) {
      checks[name in checks ? `${proposal.ecosystem}-${name}` : name] = command;
    }
  }
  return {
    setup: proposals.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    warm: proposals.flatMap(({ warm }) => warm ?? []).join("; ") || undefined,
    checks: Object.keys(checks).length > 0 ? checks : make(read),
  };
}
