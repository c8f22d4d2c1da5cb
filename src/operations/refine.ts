import type { Refinement } from "../model/task.ts";
import { refinePrompt } from "../workflows/refine.ts";
import { agent, attachments, cwd, prompt, sandbox } from "./fields.ts";
import { operation } from "./operation.ts";

export const refine = operation({
  summary: "Have an agent turn a rough request into a prompt",
  input: { prompt, cwd, ...agent("the agent to ask"), sandbox, attachments },
  right: "work",
  route: "POST /refinements",
  once: true,
  abortable: true,
  run: (input, store): Promise<Refinement> => refinePrompt(store, input),
});
