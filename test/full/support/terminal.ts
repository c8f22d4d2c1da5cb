import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import which from "which";
import { CLI } from "../../support/cli.ts";

/** Runs the CLI on a real terminal of 60 columns. */
export function onTerminal(world, ...args: string[]) {
  return openTerminal(world, [process.execPath, CLI, ...args]);
}

export function openTerminal(world, command: string[], columns = 60) {
  const env = { ...world.environment, LANG: "C.UTF-8", TERM: "xterm-256color" };
  const tmux = (...more: string[]) =>
    execFileSync(which.sync("tmux"), ["-S", join(world.root, "tmux"), ...more], { env, encoding: "utf8" });
  const shell = ["sh", "-c", 'trap : INT; "$@"; echo "exit $?"; exec cat', "sh"];
  tmux("new-session", "-d", "-x", String(columns), "-y", "60", "-c", world.repository, ...shell, ...command);
  onTestFinished(() => void tmux("kill-server"));
  const screen = () => tmux("capture-pane", "-p");
  return {
    screen,
    styledScreen: () => tmux("capture-pane", "-p", "-e"),
    type: (...keys: string[]) => tmux("send-keys", ...keys),
    resize: (columns: number, rows: number) => tmux("resize-window", "-x", String(columns), "-y", String(rows)),
    shows: (text: string) => expect.poll(screen, { timeout: 60_000 }).toContain(text),
  };
}
