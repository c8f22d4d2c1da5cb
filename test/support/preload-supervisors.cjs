// Belay starts a supervisor without what NODE_OPTIONS preloads. A preloaded file requires this to get into supervisors too.
const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");

const { NODE_OPTIONS } = process.env;
const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  const isSupervisor = args.some((arg) => arg.endsWith("supervisor.cjs"));
  return spawn(program, args, isSupervisor ? { ...options, env: { ...options.env, NODE_OPTIONS } } : options);
};
syncBuiltinESMExports();
