import { CommanderError } from "commander";
import { logError } from "../diagnostics/log.ts";
import { isAbort, isRefusal, type Problem, toProblem } from "../model/error.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { EXIT, type ExitCode, jsonLine, note, renderProblem } from "./output.ts";
import { createProgram } from "./program.ts";
import { wordHint } from "./words.ts";

/** Carries out one command line, and prints its result or its error. */
export async function execute(args: string[]): Promise<ExitCode> {
  let exitCode: ExitCode = EXIT.done;
  try {
    const program = await createProgram(args[0] ?? "", (code) => {
      exitCode = code;
    });
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    return report(error, args);
  }
}

function report(error: unknown, args: string[]): ExitCode {
  if (isAbort(error)) {
    complain({ code: "interrupted", message: "Interrupted.", hint: "`belay list` shows what is still running." }, args);
    return EXIT.interrupted;
  }
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.done;
    // With no command, the help has been printed and says it all.
    if (error.code === "commander.help") return EXIT.refused;
    const command = error.code === "commander.unknownCommand" || args[0]?.startsWith("-") ? "" : `${args[0]} `;
    complain(
      {
        code: "usage",
        message: error.message.replace(/^error: /, ""),
        hint: `see \`belay ${command}--help\`.`,
      },
      args,
    );
    return EXIT.refused;
  }
  if (!isRefusal(error)) logError("a command", error);
  complain(toProblem(error), args);
  return isRefusal(error) ? EXIT.refused : EXIT.failed;
}

function complain(problem: Problem, args: string[]): void {
  const error = redactorFor().data(problem);
  // Read from the arguments, since a usage error comes before they are parsed.
  if (args.includes("--json")) process.stdout.write(jsonLine({ error: { ...error, hint: wordHint(error) } }));
  else note(renderProblem(error, process.stderr));
}
