import * as z from "zod";
import type { Caller } from "../model/actor.ts";
import { Failure } from "../model/error.ts";
import type { PromptOptions } from "../model/options.ts";
import type { Refinement } from "../model/task.ts";
import { objectsPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { readAttachments } from "../tasks/attachments.ts";
import { unusedTaskId } from "../tasks/create.ts";
import { freezeCheckout } from "../tasks/freeze.ts";
import { titleOf } from "../tasks/prompt.ts";
import { draftTask } from "../tasks/start.ts";
import { planTurn } from "../tasks/turns.ts";
import { asideLike, askAside } from "./aside.ts";
import { disposeOf } from "./gc.ts";
import { lastAnswer } from "./reply.ts";

const INSTRUCTIONS = `Turn the rough request below into a prompt for a coding agent that will work in this repository. Do not do the work yourself.

Read the repository first. Give the prompt five sections: Goal, Repository context, Constraints, Acceptance criteria, Verification. Name only files and commands that you saw, and keep everything that the request asks for.

End your reply with one JSON object and nothing after it, with a title of at most 70 characters and the prompt, under the keys title and prompt.

The request:`;

const answer = z.object({ title: z.string().catch(""), prompt: z.string().trim().min(1) });

export async function refinePrompt(store: Store, options: PromptOptions & Caller): Promise<Refinement> {
  const reply = await askAboutCheckout(store, INSTRUCTIONS, options);
  const refined = lastAnswer(reply, answer);
  if (refined) return { title: titleOf(refined.title.trim() || refined.prompt), prompt: refined.prompt };
  throw noAnswer("prompt", reply);
}

/** One read-only turn on a copy of the checkout as it is now, so that the person can go on editing. Returns the reply. */
export async function askAboutCheckout(
  store: Store,
  instructions: string,
  options: PromptOptions & Caller,
): Promise<string> {
  const attached = readAttachments(options.attachments);
  const { task: draft, probed } = await draftTask(store, options, true);
  const id = unusedTaskId(store);
  const baseCommit = await freezeCheckout(objectsPath(store, id), options, draft.baseCommit);
  const task = asideLike(store, draft, { id, kind: "refinement", baseCommit });
  const prompt = `${instructions}\n\n${options.prompt}`;
  const turn = planTurn(store, task, probed, {
    prompt,
    attached,
    session: "create",
    job: { purpose: "refine" },
    actor: options.actor,
  });
  const { outcome, reply } = await askAside(store, task, turn, options);
  const kept = !(await disposeOf(store, task.id));
  options.signal?.throwIfAborted();
  if (outcome?.state === "completed") return reply;
  const { message = "The turn did not complete.", hint = "" } = outcome?.error ?? {};
  throw new Failure("refinement-failed", message, kept ? `its checkout is kept as task ${task.id}.` : hint);
}

export function noAnswer(what: string, reply: string): Failure {
  const message = `The agent gave no ${what}. It said: ${reply.trim().slice(-1000) || "nothing"}`;
  return new Failure("refinement-failed", message, "try again, or with another runtime.", { option: "runtime" });
}
