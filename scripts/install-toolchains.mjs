// Installs the toolchains and the forges' programs that the tests use, beside the agents.
// Debian's packages supply Python and Maven.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../test/agents/.toolchains", import.meta.url));
const conda = (prefix, ...names) => ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...names];
const machine = { x64: "x86_64", arm64: "aarch64" }[process.arch];

const INSTALLERS = {
  go: (prefix) => conda(prefix, "go-nocgo"),
  uv: (prefix) => conda(prefix, "uv"),
  // Its dependencies are a whole C toolchain, and the system's will do.
  rust: (prefix) => conda(prefix, "--no-deps", "rust", `rust-std-${machine}-unknown-linux-gnu`),
  managers: (prefix) => conda(prefix, "mise", "fnm"),
  forges: (prefix) => conda(prefix, "--no-deps", "gitea", "gh", "glab"),
  node: (prefix) => ["npm", "install", "--global", "--prefix", prefix, "--no-audit", "pnpm@12", "yarn@1"],
};

for (const [name, installer] of Object.entries(INSTALLERS)) {
  const prefix = join(root, name);
  if (existsSync(`${prefix}.ready`)) continue;
  rmSync(prefix, { recursive: true, force: true });
  const [program, ...args] = installer(prefix);
  execFileSync(program, args, { stdio: "inherit" });
  writeFileSync(`${prefix}.ready`, "");
}
