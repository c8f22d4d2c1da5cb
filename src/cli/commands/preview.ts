import { setTimeout as sleep } from "node:timers/promises";
import { during } from "../../diagnostics/progress.ts";
import type { AgentChoice } from "../../model/options.ts";
import type { Preview, Recipe } from "../../model/preview.ts";
import { describeStep, safe, shortDigest } from "../../model/wording.ts";
import type { Client } from "../../operations/client.ts";
import { agent, flag } from "../../operations/fields.ts";
import * as operations from "../../operations/previews.ts";
import { catchInterrupt, present } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import {
  canPrompt,
  EXIT,
  type ExitCode,
  type Flags,
  note,
  print,
  refuseFlags,
  renderProblem,
  warn,
} from "../output.ts";
import { commandOutput } from "../render/transcript.ts";
import { indent, paint, table } from "../text.ts";

const POLL_MS = 100;
const FAILURE_LINES = 20;

export const preview = command({
  ...basedOn(operations.preview),
  group: "Discuss, preview and design",
  arguments: "<task>",
  examples: [
    { line: "belay preview 7k2f --draft", does: "Once for each repository, have an agent propose how to run it" },
    { line: "belay preview 7k2f", does: "Start it, and print its address once it is ready" },
    { line: "belay preview 7k2f --stop", does: "Stop it" },
  ],
  json: "`Preview`. With `--draft`, `RecipeDraft`",
  own: {
    logs: flag("only show its state and output"),
    stop: flag("stop it"),
    draft: flag("have an agent draft .belay/preview.yaml"),
    ...agent("the agent that drafts (default: the task's)"),
    detach: flag("return before it is ready"),
  },
  async action({ task, approve }, flags) {
    if (!flags.draft) refuseFlags(flags, ["runtime", "model", "effort"], "needs --draft");
    if (flags.logs) refuseFlags(flags, ["stop", "draft"], "cannot go with --logs");
    if (flags.stop) refuseFlags(flags, ["draft"], "cannot go with --stop");
    const belay = await connect();
    if (flags.stop) return print(flags, await belay.call("stopPreview", { task }), () => "The preview is stopped.");
    if (flags.logs)
      return print(flags, await belay.call("showPreview", { task }), (shown) => renderPreview(shown, true));
    const interrupt = catchInterrupt();
    if (flags.draft) return draft(belay, task, { ...flags, signal: interrupt.signal });

    let current = await belay.call("preview", { task, approve: approve ?? (await seekApproval(belay, task, flags)) });
    if (!current.confined) warn("The task is unconfined, and so is its preview.");
    const presented = new Set<string>();
    const follow = async (): Promise<void> => {
      while (current.state === "starting" && !flags.detach) {
        for (const id of current.requests.filter((each) => !presented.has(each))) {
          presented.add(id);
          await present(await belay.call("request", { request: id }), { belay, flags, interrupt });
        }
        await sleep(POLL_MS);
        current = await belay.call(interrupt.signal.aborted ? "cancelPreview" : "showPreview", { task });
      }
    };
    const running = (): string[] => current.steps.flatMap(({ name, status }) => (status === "running" ? name : []));
    await during(() => `Starting ${running().join(", ") || "the preview"}`, follow);
    await print(flags, current, renderPreview);
    if (interrupt.signal.aborted) return EXIT.interrupted;
    return { stopped: EXIT.interrupted, failed: EXIT.failed, serving: EXIT.done, starting: EXIT.done }[current.state];
  },
});

/** Shows a recipe that is not approved yet. Returns its digest if the person at the terminal approves it. */
async function seekApproval(belay: Client, task: string, flags: Flags): Promise<string | undefined> {
  const { file, recipe, approved } = await belay.call("recipe", { task });
  if (!recipe || approved) return undefined;
  note(`${safe(file)} (${shortDigest(recipe.digest)}) would run:\n${indent(renderRecipe(recipe))}`);
  if (!canPrompt(flags)) return undefined;
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message: "Run this, now and for any task of the repository?", initialValue: false })) === true
    ? recipe.digest
    : undefined;
}

async function draft(
  belay: Client,
  task: string,
  { runtime, model, effort, signal, ...flags }: Flags & AgentChoice,
): Promise<ExitCode> {
  note(paint("dim", "An agent reads a copy of the task's files…", process.stderr));
  const drafted = await belay.call("recipeDraft", { task, runtime, model, effort }, signal);
  if (drafted.notes) note(`The agent notes: ${safe(drafted.notes)}\n`);
  if (drafted.problem) warn(drafted.problem.message);
  await print(flags, drafted, ({ yaml }) => safe(yaml.trimEnd()));
  if (canPrompt(flags)) await (await import("../edit-recipe.ts")).offerRecipe(belay, task, drafted.yaml);
  else note("Nothing was saved. To accept it, write it to .belay/preview.yaml.");
  return EXIT.done;
}

function renderRecipe({ steps, open }: Recipe): string {
  return steps
    .map((step) => `${paint("bold", step.name)} ${describeStep(step, open)}\n${indent(safe(step.run), "  $ ")}`)
    .join("\n");
}

function renderPreview(
  { taskId: task, state, url, stale, error, steps, earlierSteps }: Preview,
  withLogs = false,
): string {
  const earlier = earlierSteps.map((step) => ({ ...step, name: `earlier ${step.name}` }));
  const logs = [...earlier, ...steps].flatMap(({ name, status, output }) => {
    const lines = commandOutput(output).trimEnd().split("\n");
    const shown = withLogs ? lines : status === "failed" ? lines.slice(-FAILURE_LINES) : [];
    return shown.filter(Boolean).map((line) => `${paint("dim", `${name} |`)} ${line}`);
  });
  const again = stale ? ` It shows earlier files: \`belay preview ${task}\` starts it on the new ones.` : "";
  const serving =
    state === "serving"
      ? `It goes on until \`belay preview ${task} --stop\`.${again}`
      : "The earlier preview still serves there.";
  return [
    ...logs,
    indent(table(steps.map(({ name, status }) => [name, status]))),
    error && renderProblem(error, process.stdout),
    url ? `${paint("bold", url)}\n${serving}` : !error && `The preview is ${state}.`,
  ]
    .filter(Boolean)
    .join("\n");
}
