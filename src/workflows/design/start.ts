import { join } from "node:path";
import { readHomeSettings } from "../../config/home-settings.ts";
import { createRepository } from "../../git/own-repository.ts";
import type { Actor, Caller } from "../../model/actor.ts";
import type { Problem } from "../../model/error.ts";
import { toError } from "../../model/error.ts";
import type { DesignOptions } from "../../model/options.ts";
import type { RuntimeReport } from "../../model/runtime-report.ts";
import { removeFolder } from "../../process/remove.ts";
import { reconcile } from "../../runs/recovery.ts";
import { findControl } from "../../runtimes/controls.ts";
import { requireDesign } from "../../runtimes/design.ts";
import { chooseRuntime } from "../../runtimes/discovery.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy, type TaskRecord } from "../../store/tasks.ts";
import { readAttachments } from "../../tasks/attachments.ts";
import { createTask, unusedTaskId } from "../../tasks/create.ts";
import { requireUsablePrompt } from "../../tasks/prompt.ts";
import { reportRuntimes } from "../../tasks/readiness.ts";
import { draftTask } from "../../tasks/start.ts";
import { pollWhile } from "../../tasks/stop.ts";
import { planTurn } from "../../tasks/turns.ts";
import { isStarting, servedBy, startServing } from "../preview/address.ts";
import { findChromium } from "./chromium.ts";

/** A design is a task of its own kind, in a repository of its own. Returns its id. */
export async function startDesign(store: Store, options: DesignOptions & Caller): Promise<string> {
  requireUsablePrompt(options.prompt);
  const attached = readAttachments(options.attachments);
  const home = readHomeSettings(store.home);
  findChromium(home);
  const { profile } = chooseRuntime(home, options.runtime);
  const [{ problem, manifest, models, controls }] = (await reportRuntimes(store, profile.id)) as [RuntimeReport];
  if (!manifest) throw toError(problem as Problem);
  // The default is written down, so that the pair that was judged is the one that runs.
  const usual = findControl(controls, "model")?.value;
  const model = options.model ?? (typeof usual === "string" ? usual : undefined);
  const listed = models.find(({ id }) => id === model);
  requireDesign(home, manifest, model, listed?.images);
  const effort = options.effort ?? listed?.efforts.find((level) => level === profile.design?.effort);

  const id = unusedTaskId(store);
  const path = join(store.home, "designs", id);
  try {
    await createRepository(path, new Map());
    const { task: draft, probed } = await draftTask(store, {
      ...options,
      runtime: profile.id,
      model,
      effort,
      cwd: path,
    });
    const timeouts = { ...draft.settings.timeouts, turn: home.timeouts.design };
    const task: TaskRecord = {
      ...draft,
      id,
      kind: "design",
      target: null,
      settings: { ...draft.settings, timeouts },
    };
    const turn = planTurn(store, task, probed, {
      prompt: options.prompt,
      attached,
      session: "create",
      actor: options.actor,
    });
    options.signal?.throwIfAborted();
    await createTask(store, task, turn);
    return task.id;
  } catch (error) {
    removeFolder(path);
    throw error;
  }
}

/** Returns once the design's canvas is served. */
export async function openCanvas(store: Store, design: TaskRecord, actor: Actor): Promise<void> {
  const some = (test: typeof servedBy | typeof isStarting): boolean =>
    ownedBy(store, design.id).some((start) => test(store, start));
  if (some(servedBy)) return;
  await startServing(
    store,
    design,
    { baseCommit: design.baseCommit, work: { purpose: "canvas" }, actor },
    () => !some(isStarting) && !some(servedBy),
  );
  await pollWhile(
    () => some(isStarting),
    () => reconcile(store),
  );
  const error = runsOf(store, ownedBy(store, design.id).at(-1)?.id ?? "")[0]?.outcome?.error;
  if (error) throw toError(error);
}
