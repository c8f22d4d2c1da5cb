// A task's settings are read afresh for each run. What is stored with it is what it was given, and what it last used.

import { openedFor, readHomeSettings } from "../config/home-settings.ts";
import { sharedSetting } from "../config/repository-settings.ts";
import type { TaskSettings } from "../model/manifest.ts";
import { givenTo } from "../model/manifest.ts";
import { isConfined } from "../model/sandbox.ts";
import { TASK_KINDS } from "../model/task-kinds.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { projectSettings } from "./project-settings.ts";
import { defaultPreset, wantedSandbox } from "./sandbox.ts";

export function currentSettings(store: Store, task: TaskRecord): TaskSettings {
  const { kind, repository, settings: stored } = task;
  const home = readHomeSettings(store.home);
  const { env, allowHosts } = openedFor(home, repository.path);
  const wanted = wantedSandbox(home, repository.path);
  // A confined task stays confined.
  const network = stored.sandbox && !isConfined(wanted) ? stored.sandbox.network : wanted.network;
  const sandbox = stored.sandbox && { ...wanted, network, attestation: stored.sandbox.attestation };
  const given = givenTo(stored);
  const preset = given.approvals ?? home.approvals ?? defaultPreset(sandbox);
  const needsSandbox = preset === "auto" ? !isConfined(sandbox) : preset === "all" && !sandbox;
  return {
    ...stored,
    sandbox,
    env,
    allowHosts,
    limits: home.limits,
    approvals: needsSandbox ? stored.approvals : preset,
    budget: { tokens: given.tokens ?? home.budget.tokens ?? null, cost: given.cost ?? home.budget.cost ?? null },
    timeouts: { ...home.timeouts, ...(kind === "design" && { turn: home.timeouts.design }) },
    ...(TASK_KINDS[kind].followsProject && {
      ...projectSettings(task).taken,
      maxConcurrentChecks: sharedSetting(home, repository.path, "maxConcurrentChecks"),
    }),
  };
}
