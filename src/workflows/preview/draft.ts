import { existsSync } from "node:fs";
import * as z from "zod";
import { recipeFile } from "../../config/recipe.ts";
import { currentTree } from "../../evidence/tree.ts";
import { createRepository } from "../../git/own-repository.ts";
import type { Caller } from "../../model/actor.ts";
import { Failure, toProblem } from "../../model/error.ts";
import type { AgentChoice } from "../../model/options.ts";
import type { RecipeDraft } from "../../model/preview.ts";
import { profileOf } from "../../runtimes/registry.ts";
import { extractPath } from "../../store/paths.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { discardTask } from "../../tasks/create.ts";
import { redactorOfWork, worktreeOf } from "../../tasks/history.ts";
import { probeRuntimeOf, settingsOn } from "../../tasks/runtime-of.ts";
import { planTurn } from "../../tasks/turns.ts";
import { asideLike, askAside } from "../aside.ts";
import { lastAnswer } from "../reply.ts";
import { extractOf } from "./extract.ts";
import { checkRecipe, recipeExists } from "./recipe.ts";

const INSTRUCTIONS = `Write a recipe that runs this project's application for a preview. Your working directory holds an extract of its text files. Read what you need, and run nothing.

The recipe is YAML of this form, and has no other keys:

jobs:                      # optional; each must succeed
  migrate:
    run: npm run migrate   # a shell command
    needs: [api]           # optional; jobs or services that come first
services:                  # each keeps running
  api:
    run: node server.js
    cwd: server            # optional
    ready: { http: /health }   # optional; or { command: ... }; by default it is ready once its port is open
    timeout: 60s           # optional
  web:
    run: npm run dev -- --host 127.0.0.1 --port $PORT
    env: { API_URL: "http://127.0.0.1:$API_PORT" }   # optional
open: web                  # the service that a browser is sent to

Each service must listen on 127.0.0.1 at $PORT, and every command sees each service's port as $NAME_PORT. Ignored files such as installed dependencies are copied from the user's worktree, but add a job that installs them unless the project needs none. There are no containers. Write no secret, and use only commands that the files support.

End your reply with one JSON object and nothing after it, with the keys yaml (the recipe, or an empty text if the files do not show how to run it) and notes (what you assumed, and what the user must decide).`;

const answer = z.object({ yaml: z.string(), notes: z.string().catch("") });

/** The agent reads a copy without secrets or links, which is removed however its turn ends. */
export async function draftRecipe(
  store: Store,
  about: TaskRecord,
  choice: AgentChoice & Caller & { again?: boolean | undefined },
): Promise<RecipeDraft> {
  const file = recipeFile(about.repository.path);
  if (existsSync(file) && !choice.again) throw recipeExists(file);
  const worktree = worktreeOf(store, about);
  const tree = await currentTree(worktree, about.id);
  const probed = await probeRuntimeOf(store, about, "create", choice.signal, {
    runtime: choice.runtime,
    readOnly: true,
  });
  const { guardedPaths } = profileOf(probed.launcher.runtime);
  const files = await extractOf(worktree, tree, await redactorOfWork(store, about), guardedPaths);
  const settings = settingsOn(about, probed, choice);
  const blank = asideLike(store, about, {
    kind: "recipe",
    baseCommit: about.baseCommit,
    runtime: probed.launcher.runtime,
    settings,
  });
  let task = blank;
  try {
    const { repository, commit } = await createRepository(extractPath(store, blank.id), files);
    task = { ...blank, repository, baseCommit: commit, startTree: commit };
    const turn = planTurn(store, task, probed, {
      prompt: INSTRUCTIONS,
      session: "create",
      job: { purpose: "recipe" },
      actor: choice.actor,
    });
    const { outcome, reply } = await askAside(store, task, turn, choice);
    choice.signal?.throwIfAborted();
    const hint = "try again, or with another runtime, or write the recipe yourself.";
    if (outcome?.state !== "completed")
      throw new Failure("draft-failed", outcome?.error?.message ?? "The turn did not complete.", hint);
    const { yaml = "", notes = reply.slice(-1000) } = lastAnswer(reply, answer) ?? {};
    if (yaml.trim() === "")
      throw new Failure("draft-failed", `The agent gave no recipe. It said: ${notes.trim() || "nothing"}`, hint);
    return { yaml, notes, problem: problemWith(store, about, yaml) };
  } finally {
    await discardTask(store, task);
  }
}

function problemWith(store: Store, task: TaskRecord, yaml: string): RecipeDraft["problem"] {
  try {
    checkRecipe(store, task, yaml);
    return null;
  } catch (error) {
    return toProblem(error);
  }
}
