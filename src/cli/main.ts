import { CommanderError } from "commander";
import { errorCode, isAbort, isRefusal, type Problem, toProblem } from "../model/error.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { EXIT, type ExitCode, jsonLine, note, renderProblem } from "./output.ts";
import { createProgram } from "./program.ts";

const args = process.argv.slice(2);

// A reader such as `head` has seen enough. A run is another process, and goes on.
process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? undefined : EXIT.failed));

const finish = (code: ExitCode): void => {
  process.exitCode = code;
};
createProgram(finish)
  .parseAsync(args, { from: "user" })
  .catch((error: unknown) => finish(report(error)));

function report(error: unknown): ExitCode {
  if (isAbort(error)) {
    complain({ code: "interrupted", message: "Interrupted.", hint: "`belay list` shows what is still running." });
    return EXIT.interrupted;
  }
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.done;
    // With no command, the help has been printed and says it all.
    if (error.code === "commander.help") return EXIT.refused;
    const command = error.code === "commander.unknownCommand" || args[0]?.startsWith("-") ? "" : `${args[0]} `;
    complain({
      code: "usage",
      message: error.message.replace(/^error: /, ""),
      hint: `see \`belay ${command}--help\`.`,
    });
    return EXIT.refused;
  }
  complain(toProblem(error));
  return isRefusal(error) ? EXIT.refused : EXIT.failed;
}

function complain(problem: Problem): void {
  const error = redactorFor().data(problem);
  // Read from the arguments, since a usage error comes before they are parsed.
  if (args.includes("--json")) process.stdout.write(jsonLine({ error }));
  else note(renderProblem(error, process.stderr));
}
