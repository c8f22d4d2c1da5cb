/**
 * Ends a detached process, whose exit code only its own listeners read. Node can deadlock as it shuts its threads down
 * (https://github.com/nodejs/node/issues/54918), and nobody would be there to end it.
 */
export function exitDetached(code = 0): never {
  process.once("exit", () => process.kill(process.pid, "SIGKILL"));
  process.exit(code);
}
