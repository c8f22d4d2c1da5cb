import { once } from "node:events";
import { createRequire } from "node:module";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { ignore } from "../../diagnostics/log.ts";
import { keepEnds } from "../../evidence/command.ts";
import { AgentLayer } from "../../layers/agent-layer.ts";
import { BelayError } from "../../model/error.ts";
import { parseJson } from "../../model/json.ts";
import type { Recipe } from "../../model/preview.ts";
import { splice } from "../../process/splice.ts";
import { aborted, Deferred } from "../../process/time.ts";
import type { Started } from "../../process/tree.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { serveAt } from "./address.ts";
import { copyIgnoredFiles } from "./files.ts";
import type { Report } from "./runner.ts";

const LAST_WORDS = 4000;
/** A service that has printed much keeps a log that moves on, and that grows slowly. */
const CATCH_UP = { everyMs: 5000, characters: 4096 };

/** Runs a recipe in a copy of a task's files, and passes connections on to it, until it is stopped or fails. */
export async function servePreview(run: Supervised, recipe: Recipe): Promise<undefined> {
  const { worktree, variables, signal, processes } = run;
  // The task's own setup has installed what the application needs.
  const original = homeOf(run).previewed();
  if (original) {
    await copyIgnoredFiles(original.worktree, worktree);
    await run.agentLayer.copyFrom(new AgentLayer(original.layers, original.worktree));
  }
  signal.throwIfAborted();

  const enclosure = await run.enclose("preview", { aliases: original ? [original.worktree.path] : [] });
  const { outer, inner } = variables.environment("preview", { worktree });
  const runner = enclosure.start({
    executable: process.execPath,
    args: [createRequire(import.meta.url).resolve("#preview-runner")],
    cwd: worktree.path,
    env: outer,
    listens: true,
  });
  let complaint: string | undefined;
  const progress = follow(run, runner, recipe, (output) => {
    complaint = output;
    enclosure.explain(output);
  });
  try {
    await Promise.race([runner.ready, aborted(signal)]);
    const steps = recipe.steps.map((step) => ({ ...step, env: { ...inner, ...step.env } }));
    runner.child.stdin.end(JSON.stringify({ ...recipe, steps }));
    const port = await Promise.race([progress.ready, aborted(signal)]);
    signal.throwIfAborted();
    // Bytes are passed on unread, which serves HTTP and WebSocket alike.
    const pass = (client: Socket): void =>
      void runner.dial(port as number).then(
        (service) => splice(client, service.on("error", ignore("either side may hang up"))),
        () => client.destroy(),
      );
    const front = createServer({ allowHalfOpen: true, noDelay: true, pauseOnConnect: true }, (client) =>
      pass(client.on("error", ignore("either side may hang up"))),
    );
    await serveAt(run, front, () => progress.failure() !== undefined);
    if (progress.failure()) throw progress.failure();
  } finally {
    progress.close();
    await processes.end();
    enclosure.close();
    if (complaint !== undefined) await variables.explain({ worktree }, complaint);
  }
}

interface Progress {
  /** The port of the service to open. It rejects if a step fails first. */
  ready: Promise<number>;
  failure(): BelayError | undefined;
  close(): void;
}

function follow(
  { journal, redactor }: Supervised,
  { child }: Started,
  recipe: Recipe,
  explain: (output: string) => void,
): Progress {
  const ready = new Deferred<number>();
  // `failure` reports it, if nobody waits for this any more.
  ready.promise.catch(() => {});
  let failure: BelayError | undefined;
  const fail = (error: BelayError): void => {
    failure ??= error;
    ready.reject(failure);
  };
  const lastWords = new Map<string, string>();
  const outputs = new Map(
    recipe.steps.map(({ name }) => [
      name,
      keepEnds(redactor, (text) =>
        journal.add({ kind: "preview.output", payload: { name, text }, source: { messageId: name } }),
      ),
    ]),
  );
  const timer = setInterval(() => {
    for (const output of outputs.values()) output.catchUp(CATCH_UP.characters);
  }, CATCH_UP.everyMs);
  const lines = createInterface(child.stdout).on("line", (line) => {
    const report = parseJson(line) as Report | undefined;
    if (report?.type === "ready") ready.resolve(report.port);
    if (report?.type === "status")
      journal.add({ kind: "preview.step", payload: { name: report.name, status: report.status } });
    if (report?.type === "output") {
      outputs.get(report.name)?.write(report.text);
      lastWords.set(report.name, ((lastWords.get(report.name) ?? "") + report.text).slice(-LAST_WORDS));
    }
    if (report?.type === "failed" && !failure) {
      journal.add({ kind: "preview.step", payload: { name: report.name, status: "failed" } });
      explain(lastWords.get(report.name) ?? "");
      fail(failureOf(report, recipe));
    }
  });
  const lost = (): void =>
    fail(new BelayError("preview-failed", "The process that ran the recipe ended.", "start the preview again."));
  once(child, "close").then(lost, lost);
  return {
    ready: ready.promise,
    failure: () => failure,
    close() {
      clearInterval(timer);
      lines.close();
      for (const output of outputs.values()) output.end();
    },
  };
}

function failureOf(
  { name, reason, overdue, status }: Extract<Report, { type: "failed" }>,
  { steps }: Recipe,
): BelayError {
  const type = steps.find((step) => step.name === name)?.type;
  const hint = !overdue
    ? "its output says why. Correct the task's files or .belay/preview.yaml, and start the preview again."
    : type === "job"
      ? `raise \`jobs.${name}.timeout\` in .belay/preview.yaml, or make it a service if it never ends.`
      : status
        ? `it listens, and answers with status ${status}. Correct \`ready\` under \`services.${name}\` in .belay/preview.yaml, or what it serves there.`
        : `have it listen on 127.0.0.1 at \`$PORT\`, or correct \`ready\` or \`timeout\` under \`services.${name}\` in .belay/preview.yaml.`;
  return new BelayError("preview-failed", `The ${type} ${name} ${reason}.`, hint);
}
