import type { Health } from "../model/error.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import { reportRuntimes } from "../tasks/readiness.ts";
import { examineSandbox } from "../tasks/sandbox.ts";
import { name } from "./fields.ts";
import { operation } from "./operation.ts";

export const runtimes = operation({
  summary: "Show which agents are ready",
  input: { runtime: name.optional() },
  right: "read",
  run: (input, store): Promise<RuntimeReport[]> => reportRuntimes(store, input.runtime, process.cwd(), input.actor),
});

export const runtime = operation({
  summary: "Try a runtime as far as an open session",
  input: { runtime: name },
  right: "read",
  route: "GET /runtimes/{runtime}",
  run: async (input, store): Promise<RuntimeReport> => (await runtimes.run(input, store))[0] as RuntimeReport,
});

export const sandbox = operation({
  summary: "Say whether new tasks will be confined",
  input: {},
  right: "read",
  route: "GET /sandbox",
  internal: true,
  run: (_, store): Promise<Health> => examineSandbox(store),
});
