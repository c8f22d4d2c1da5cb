import { spawn } from "node:child_process";
import { serveBoard } from "../../server/board.ts";
import { defaultHome } from "../../store/home.ts";
import { Store } from "../../store/store.ts";
import { EXIT, type ExitCode, type Flags, jsonLine, note, warn, write } from "../output.ts";

export interface BoardFlags extends Flags {
  port?: number;
  open: boolean;
}

export async function board(flags: BoardFlags): Promise<ExitCode> {
  await openBoard(flags, defaultHome(), process.cwd());
  note("Whoever has that address can act as you. Ctrl-C closes the board, and runs go on.");
  return EXIT.done;
}

/** Returns once the board listens, which keeps the process alive. */
export async function openBoard({ port, open, json }: BoardFlags, home: string, cwd: string): Promise<void> {
  const { url, ticketUrl, problem } = await serveBoard(await Store.open(home), { port, cwd });
  await write(json ? jsonLine({ url }) : `${url}\n`);
  if (problem) warn(`${problem.message} For remote runs, ${problem.hint}`);
  if (open) {
    spawn(process.platform === "darwin" ? "open" : "xdg-open", [ticketUrl], { detached: true, stdio: "ignore" })
      .on("error", () => note("No browser could be started, so open the address yourself."))
      .unref();
  }
}
