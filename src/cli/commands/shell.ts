import * as z from "zod";
import { id } from "../../operations/fields.ts";
import * as operations from "../../operations/shell.ts";
import { catchInterrupt } from "../attend.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import type { ExitCode } from "../output.ts";

export const shell = command({
  summary: operations.shell.summary,
  group: "Follow it",
  arguments: "<task> [command...]",
  more: "Put `--` before a command. Belay exits with that command's code.",
  examples: [
    { line: "belay shell 7k2f", does: "Look around as the agent would" },
    { line: "belay shell 7k2f -- npm test", does: "Run one command there" },
  ],
  json: "The command's own output, as without it",
  own: { task: id, command: z.array(z.string()) },
  async action(_, { task, command }) {
    const { stdin, stdout, stderr } = process;
    const isTerminal = stdin.isTTY && stdout.isTTY;
    const stop = catchInterrupt();
    for (const signal of ["SIGHUP", "SIGTERM"]) process.on(signal, () => stop.abort());
    const terminal = { stdin, stdout, stderr, watchSize: isTerminal ? watchSize : undefined };
    try {
      return (await (await connect()).call("shell", { task, command, terminal }, stop.signal)) as ExitCode;
    } finally {
      stdin.destroy();
    }
  },
});

/** For as long as it lasts, keys go to the terminal inside as they are typed. */
function watchSize(onSize: (rows: number, columns: number) => void): () => void {
  const { stdin, stdout } = process;
  const report = (): void => onSize(stdout.rows, stdout.columns);
  report();
  stdout.on("resize", report);
  stdin.setRawMode(true);
  return () => {
    stdout.off("resize", report);
    stdin.setRawMode(false);
  };
}
