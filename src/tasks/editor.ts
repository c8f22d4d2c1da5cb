import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import which from "which";
import { BelayError } from "../model/error.ts";
import { describeExit } from "../model/wording.ts";
import { within } from "../process/time.ts";

const STARTUP_MS = 1000;
/** In the order in which they are looked for. Each opens a folder in a window of its own. */
const WINDOWED = ["code", "cursor", "zed", "codium", "windsurf", "subl", "idea", "gvim", "mvim", "kate"];

/** A shell command. Without a terminal, only an editor with a window of its own will do. */
function findEditor(hasTerminal: boolean): { command: string; isWindowed: boolean } {
  const isWindowed = (command: string): boolean => WINDOWED.includes(basename(command.trim().split(/\s/, 1)[0] ?? ""));
  const chosen = [process.env.VISUAL, process.env.EDITOR].find(
    (command) => command && (hasTerminal || isWindowed(command)),
  );
  const command = chosen ?? WINDOWED.find((name) => which.sync(name, { nothrow: true })) ?? process.env.VISUAL;
  if (command) return { command, isWindowed: isWindowed(command) || !hasTerminal };
  throw new BelayError(
    "no-editor",
    "Belay found no editor to open.",
    "set VISUAL to yours, such as `code`. A board sees that once it is restarted.",
  );
}

/** Returns once an editor with a window has started, or one in the terminal has ended. */
export async function openInEditor(folder: string, hasTerminal: boolean): Promise<void> {
  const { command, isWindowed } = findEditor(hasTerminal);
  // Through a shell, as Git does, because the variable may hold arguments.
  const child = spawn(
    "/bin/sh",
    ["-c", `${command} "$1"`, "sh", folder],
    isWindowed ? { detached: true, stdio: "ignore" } : { stdio: "inherit" },
  );
  const exited = once(child, "exit");
  const ending = await (isWindowed ? within(STARTUP_MS, exited) : exited);
  child.unref();
  if (Array.isArray(ending) && ending[0] !== 0)
    throw new BelayError(
      "no-editor",
      `The editor \`${command}\` ${describeExit(ending[0], ending[1])}.`,
      "check VISUAL and EDITOR.",
    );
}
