import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pluginVersion } from "./packages.ts";

export const TOOLCHAINS = fileURLToPath(new URL("../../agents/.toolchains", import.meta.url));
export const TOOLCHAIN_PATH = ["node", "uv", "go", "rust"].map((name) => join(TOOLCHAINS, name, "bin"));

/** A small project whose one test wants `source` to give 42. */
export interface Project {
  name: string;
  files(): Record<string, string>;
  source: string;
  /** What its user has run in their checkout. Its lock file is committed afterwards. */
  install: string;
  /** Added to the user's shell. */
  activate?(checkout: string, env: Record<string, string>): Record<string, string>;
  /** What they would run in a worktree. */
  byHand?: string;
}

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const LEVENSHTEIN = { "fastest-levenshtein": "*" };
const ANSWER_JS = 'module.exports = 41 + require("fastest-levenshtein").distance("a", "b");\n';
const testOf = (module: string) => `require("node:assert").equal(require("${module}"), 42);\n`;

const nodeFiles = () => ({
  "package.json": json({ name: "shop", private: true, scripts: { test: "node test.js" }, dependencies: LEVENSHTEIN }),
  ".gitignore": "node_modules\n",
  "answer.js": ANSWER_JS,
  "test.js": testOf("./answer.js"),
});

const pythonFiles = () => ({
  "pyproject.toml": `[build-system]
requires = ["setuptools", "wheel"]
build-backend = "setuptools.build_meta"

[project]
name = "shop"
version = "1.0"
requires-python = ">=3.9"
dependencies = ["wheel"]
`,
  ".gitignore": ".venv\n__pycache__\n*.egg-info\n",
  "src/shop/__init__.py": "import wheel\n\nANSWER = 41 + bool(wheel.__version__)\n",
  "tests/__init__.py": "",
  "tests/test_answer.py": `import unittest
import shop

class Answer(unittest.TestCase):
    def test_answer(self):
        self.assertEqual(shop.ANSWER, 42)
`,
});

const plugin = (name: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${pluginVersion(name)}</version></plugin>`;

export const PROJECTS: Project[] = [
  {
    name: "npm",
    files: nodeFiles,
    source: "answer.js",
    install: "npm install",
    byHand: "npm uninstall fastest-levenshtein",
  },
  {
    name: "pnpm workspaces",
    files: () => ({
      "package.json": json({ name: "shop", private: true, scripts: { test: "pnpm -r test" } }),
      "pnpm-workspace.yaml": "packages: [packages/*]\n",
      ".gitignore": "node_modules\n",
      "packages/answer/package.json": json({ name: "answer", version: "1.0.0", dependencies: LEVENSHTEIN }),
      "packages/answer/index.js": ANSWER_JS,
      "packages/app/package.json": json({
        name: "app",
        scripts: { test: "node test.js" },
        dependencies: { answer: "workspace:*" },
      }),
      "packages/app/test.js": testOf("answer"),
    }),
    source: "packages/answer/index.js",
    install: "pnpm install",
    byHand: "pnpm --filter answer remove fastest-levenshtein",
  },
  {
    name: "Yarn",
    files: nodeFiles,
    source: "answer.js",
    install: "yarn install",
    byHand: "yarn remove fastest-levenshtein",
  },
  {
    name: "pip with an editable install",
    files: pythonFiles,
    source: "src/shop/__init__.py",
    install: "python3 -m venv .venv && .venv/bin/pip install -e .",
    activate: (checkout, { PATH }) => ({ VIRTUAL_ENV: `${checkout}/.venv`, PATH: `${checkout}/.venv/bin:${PATH}` }),
  },
  { name: "uv", files: pythonFiles, source: "src/shop/__init__.py", install: "uv sync", byHand: "uv remove wheel" },
  {
    name: "Go",
    files: () => ({
      "go.mod": "module example.com/shop\n\ngo 1.21\n\nrequire github.com/google/uuid v1.3.0\n",
      "answer.go":
        'package shop\n\nimport "github.com/google/uuid"\n\nfunc Answer() int { return 41 + len(uuid.Nil)/16 }\n',
      "answer_test.go":
        'package shop\n\nimport "testing"\n\nfunc TestAnswer(t *testing.T) {\n\tif Answer() != 42 {\n\t\tt.Fail()\n\t}\n}\n',
    }),
    source: "answer.go",
    install: "go mod tidy",
  },
  {
    name: "Cargo",
    files: () => ({
      "Cargo.toml":
        '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n\n[dependencies]\nitoa = "1"\n',
      ".gitignore": "/target\n",
      "src/lib.rs":
        "pub fn answer() -> usize {\n    41 + itoa::Buffer::new().format(7).len()\n}\n\n#[test]\nfn is_right() {\n    assert_eq!(answer(), 42);\n}\n",
    }),
    source: "src/lib.rs",
    install: "cargo fetch",
  },
  {
    name: "Maven",
    files: () => ({
      "pom.xml": `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>shop</artifactId><version>1.0</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
  <build><plugins>${["resources", "compiler", "surefire"].map(plugin).join("")}</plugins></build>
</project>
`,
      ".gitignore": "target\n",
      "src/main/java/Shop.java": "public class Shop { static int answer() { return 41 + 1; } }\n",
      "src/test/java/ShopTest.java":
        "public class ShopTest { @org.junit.Test public void answers() { org.junit.Assert.assertEquals(42, Shop.answer()); } }\n",
    }),
    source: "src/main/java/Shop.java",
    install: "mvn --batch-mode test",
  },
];
