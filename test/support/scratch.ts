import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** A folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "belay-test-")));
  // An overlay leaves a folder that its owner may not enter.
  onTestFinished(() => {
    if (process.getuid() !== 0) spawnSync("chmod", ["-R", "u+rwX", folder]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  return folder;
}

export function writeFiles(folder: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** It follows no link. */
export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesUnder(path) : entry.isFile() ? [path] : [];
  });
}

/** The files whose bytes hold the text. */
export function filesHolding(folder: string, text: string) {
  return filesUnder(folder).filter((path) => readFileSync(path).includes(text));
}

/** Git as a user would run it, with none of this machine's settings. */
export function git(cwd: string, ...args: string[]) {
  // Tests that run as root give their folders to an ordinary user.
  const settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always", "safe.directory=*"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  }).trim();
}

export function commitFiles(repository: string, files: Record<string, string | Buffer>) {
  writeFiles(repository, files);
  git(repository, "add", "--all");
  git(repository, "commit", "--quiet", "--allow-empty", "--message", "Add files");
}

export function createRepository(
  path: string,
  files: Record<string, string | Buffer> | null = { "README.md": "hello\n" },
) {
  mkdirSync(path, { recursive: true });
  git(path, "init", "--quiet", "--initial-branch", "trunk");
  if (files) commitFiles(path, files);
  return path;
}

/** Waits for something that another process does. */
export function until<T>(condition: () => T | Promise<T>, interval = 20) {
  return vi.waitUntil(condition, { timeout: 60_000, interval });
}

/** Something that happens when the test says so. */
export function gate() {
  let open: () => void;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
