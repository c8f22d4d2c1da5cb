// How the next step is put to a model: as a tool to call, or as something for the person.

import { hasRight } from "../model/actor.ts";
import type { Problem } from "../model/error.ts";
import { nextSteps, type Suggestion } from "../model/next.ts";
import { type Step, type StepOperation, step } from "../model/step.ts";
import type { Task } from "../model/task.ts";
import { capitalized } from "../model/wording.ts";
import type { Call } from "./tool.ts";

type Speaker = Pick<Call, "commandFor"> & { client?: Call["client"] };

const TOOLS: Partial<Record<StepOperation, string>> = {
  check: "check_task",
  diff: "get_diff",
  list: "list_tasks",
  logs: "get_evidence",
  review: "review_task",
  send: "send_to_task",
  show: "get_task",
  stop: "stop_task",
  wait: "wait_for_task",
};

/** Those that are left out tidy up, or need a request. */
const SUGGESTED: Partial<Record<Suggestion, [StepOperation, Step["input"]?]>> = {
  start: ["start"],
  wait: ["wait"],
  retry: ["retry"],
  controls: ["controls"],
  send: ["send"],
  "send-failed-checks": ["send", { failedChecks: true }],
  "send-findings": ["send", { findings: "all" }],
  "send-unsent": ["send", { unsent: true }],
  diff: ["diff"],
  logs: ["logs"],
  check: ["check"],
  review: ["review"],
  merge: ["merge"],
  pr: ["pr"],
};

export function wordStep(next: Step, { client, commandFor }: Speaker): string {
  const { operation, input } = next;
  const call = (name: string, args: object): string => `Call ${name} with ${JSON.stringify(args)}.`;
  const name = TOOLS[operation];
  if (name && !input.updateSettings) return call(name, input);
  if ((operation === "merge" || operation === "pr") && client && hasRight(client.actor, "deliver"))
    return call("deliver_task", { ...input, how: operation });
  return `For the user: \`${commandFor(next)}\`.`;
}

/** `fields` are the arguments of the tool that was called. The core's other options are not the model's to give. */
export function wordRemedy({ hint, option, next }: Problem, speaker: Speaker, fields: string[] = []): string {
  const parts = [
    capitalized(hint),
    option && fields.includes(option) && `This is about the argument \`${option}\`.`,
    next && wordStep(next, speaker),
  ];
  return parts.filter(Boolean).join(" ");
}

/** What makes sense now, in order. */
export function adviseOn(task: Task, requests: { id: string }[], call: Call): string[] {
  if (requests.length > 0)
    return [
      `A person must decide the task's request, and you cannot. Tell the user, who finds it on the board or with \`${call.commandFor(step("inbox"))}\`.`,
      wordStep(step("wait", task.id), call).replace(/\.$/, " and `waitForPerson`, to wait for their decision."),
    ];
  if (task.after.length > 0) return [`It starts once these tasks have landed: ${task.after.join(", ")}.`];
  const problem = task.busy ? null : (task.course?.halt ?? task.failure ?? task.run?.error);
  const steps = nextSteps(task).flatMap((suggestion) => {
    const [operation, more] = SUGGESTED[suggestion] ?? [];
    return operation ? wordStep(step(operation, task.id, more), call) : [];
  });
  const remedy = problem ? wordRemedy(problem, call) : "";
  return [remedy, ...steps.filter((each) => !remedy.includes(each))].filter(Boolean);
}
