import * as z from "zod";
import type { Caller } from "../../model/actor.ts";
import type { BatchDraft } from "../../model/batch.ts";
import type { PromptOptions } from "../../model/options.ts";
import type { Store } from "../../store/store.ts";
import { titleOf } from "../../tasks/prompt.ts";
import { askAboutCheckout, noAnswer } from "../refine.ts";
import { lastAnswer } from "../reply.ts";

const INSTRUCTIONS = `Split the goal below into tasks for coding agents that will work in this repository. Do not do the work yourself.

Read the repository first. Each task gets an agent of its own, which sees only its prompt and the work of the tasks that it comes after. So write each prompt to stand alone: what to build, where, and how to tell that it is done. Each task must leave the tests passing. Tasks that do not depend on each other run at the same time, so they should not edit the same lines. Prefer a few tasks that are each worth a review.

End your reply with one JSON object and nothing after it:
- title: at most 70 characters
- tasks: a list of objects with id (a short name of letters and dashes), prompt, and if it has any, after (the ids of the tasks that it needs)

The goal:`;

/** Any other key is dropped: what is run or delivered is for a person to say. */
const answer = z.object({
  title: z.string().catch(""),
  tasks: z
    .array(
      z.object({
        id: z.coerce.string(),
        prompt: z.string().trim().min(1),
        after: z.array(z.coerce.string()).catch([]),
      }),
    )
    .min(1),
});

/** The draft is not checked as a batch is, so that a person can mend it and nothing of it is lost. */
export async function splitGoal(store: Store, options: PromptOptions & Caller): Promise<BatchDraft> {
  const reply = await askAboutCheckout(store, INSTRUCTIONS, options);
  const draft = lastAnswer(reply, answer);
  if (!draft) throw noAnswer("tasks", reply);
  const slug = (id: string): string =>
    id
      .trim()
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 64);
  return {
    title: titleOf(draft.title.trim() || draft.tasks[0]?.prompt || ""),
    tasks: draft.tasks.map(({ id, prompt, after }) => ({
      id: slug(id),
      prompt,
      ...(after.length > 0 && { after: after.map(slug) }),
    })),
  };
}
