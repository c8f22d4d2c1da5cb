import { logFile, openLog } from "../diagnostics/log.ts";
import { errorCode } from "../model/error.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { defaultHome } from "../store/home.ts";
import { execute } from "./execute.ts";
import { EXIT } from "./output.ts";

// A reader such as `head` has seen enough. A run is another process, and goes on.
process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? undefined : EXIT.failed));

openLog({ file: logFile(defaultHome()), redactor: redactorFor, terminal: process.stderr });
void execute(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
