import { spawn } from "node:child_process";
import * as z from "zod";
import { during } from "../../diagnostics/progress.ts";
import { flag, option } from "../../operations/fields.ts";
import { defaultHome } from "../../store/home.ts";
import { Store } from "../../store/store.ts";
import { command } from "../command.ts";
import { EXIT, type Flags, jsonLine, note, warn, write } from "../output.ts";
import { wordHint } from "../words.ts";

export const BOARD_FLAGS = {
  port: option(z.int().min(0).max(65_535), "number", "the board's port on this machine; 0 takes a free one"),
  open: flag("open the board in a browser"),
};

export type BoardFlags = Flags & { port?: number; open?: boolean };

export const board = command({
  summary: "Open the board in a browser",
  group: "Follow it",
  examples: [
    { line: "belay board", does: "Serve the board and its API until Ctrl-C" },
    { line: "belay board --port 8080 --no-open", does: "Choose the port, and only print the address" },
  ],
  json: "One line, `{url}`. The address includes the token",
  own: BOARD_FLAGS,
  async action(_, flags) {
    await openBoard(flags, defaultHome());
    note("Whoever has that address can act as you. Ctrl-C closes the board, and runs go on.");
    return EXIT.done;
  },
});

/** Returns once the board listens, which keeps the process alive. */
export async function openBoard({ port, open, json }: BoardFlags, home: string): Promise<void> {
  const { serveBoard } = await import("../../server/board.ts");
  const { url, ticketUrl, deviceUrl, problem } = await during("Starting the board", async () =>
    serveBoard(await Store.open(home), port),
  );
  await write(json ? jsonLine({ url }) : `${url}\n`);
  if (deviceUrl) note(`Paired devices reach it at ${deviceUrl}. \`belay pair\` pairs one.`);
  if (problem) warn(`${problem.message} For remote runs, ${wordHint(problem)}`);
  if (open) {
    spawn(process.platform === "darwin" ? "open" : "xdg-open", [ticketUrl], { detached: true, stdio: "ignore" })
      .on("error", () => note("No browser could be started, so open the address yourself."))
      .unref();
  }
}
