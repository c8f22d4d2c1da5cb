import * as z from "zod";
import { DELIVERIES, MAX_ROUNDS } from "../model/course.ts";
import { amount, choice, parseWithLines, section, shellCommand } from "./settings-file.ts";

export const MAX_TASKS = 500;

const word = z.string().trim().min(1, "must not be empty.");
/** One value stands for a list of one. */
const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(item));

/** What the file can say for all tasks, and each task for itself. */
const shared = {
  /** The agent that does the work. */
  runtime: word.optional(),
  /** One of that agent's models. */
  model: word.optional(),
  /** One of that agent's reasoning levels. */
  effort: word.optional(),
  /** The agent that reviews the work. `none` is for a task that does without the batch's. */
  review: word.optional(),
  /** The agent that takes over at a usage limit. */
  fallback: word.optional(),
  /** How many rounds of failed checks, findings and conflicts go back to a task's agent. The default is 0. */
  fix: z
    .string()
    .refine(
      (text) => /^\d+$/.test(text) && Number(text) <= MAX_ROUNDS,
      `must be a whole number from 0 to ${MAX_ROUNDS}.`,
    )
    .transform(Number)
    .optional(),
  /** What to do with a task that has passed. The default is `none`. */
  deliver: choice(DELIVERIES).optional(),
  /** Shell commands to run as checks, besides the repository's. A task's are added to the batch's. */
  checks: listOf(shellCommand).default([]),
  /** At the top it is for the whole batch. On a task it is for each of that task's runs. */
  budget: section({
    /** Input and output tokens, as the agents report them. */
    tokens: amount,
    /** Cost, in the currency that the agents report. */
    cost: amount,
  }).prefault({}),
};

const task = section({
  /** A short name, by which other tasks refer to this one. */
  id: z.string().regex(/^\w[\w.-]{0,63}$/, "must be a short name of letters, digits, dots and dashes."),
  /** What to do. A task needs this, an issue, or both. */
  prompt: word.optional(),
  /** The number or address of an issue to start from. Write a number with no `#`. */
  issue: word.optional(),
  // No id has a comma, so `after: a, b` can only be a list.
  /** The ids of the tasks whose work this one needs. */
  after: z.preprocess((value) => (typeof value === "string" ? value.split(",") : value), z.array(word)).default([]),
  ...shared,
}).refine(({ prompt, issue }) => prompt ?? issue, "needs a prompt or an issue. Write an issue's number with no #.");

/** The reference and the JSON Schema are made from this, and from the doc comment of each key. */
export const batchFile = section({
  /** What to call the batch. */
  title: word.max(200, "must have at most 200 characters.").regex(/^.*$/, "must be one line.").optional(),
  ...shared,
  /**
   * The tasks. Each can also have any key of the batch but `title` and `tasks`, which then wins for that task.
   */
  tasks: z.array(task).min(1, "must have a task.").max(MAX_TASKS, `may have at most ${MAX_TASKS} tasks.`),
});

export type BatchFile = z.infer<typeof batchFile>;

/** A task of the batch that the file adds to. */
export interface Earlier {
  id: string;
  deliver: (typeof DELIVERIES)[number];
}

/** Each `after` comes back spelt as the id that it names. */
export function parseBatchFile(
  file: string,
  source: string,
  earlier: Earlier[] = [],
): ReturnType<typeof parseWithLines<BatchFile>> {
  const schema = batchFile.transform((batch, context) => {
    const fault = linkTasks(batch, earlier);
    if (fault) context.addIssue({ code: "custom", ...fault });
    return batch;
  });
  return parseWithLines(file, source, schema, ["prompt", "title"]);
}

interface Fault {
  path: PropertyKey[];
  message: string;
}

function linkTasks({ tasks, deliver: usual = "none" }: BatchFile, earlier: Earlier[]): Fault | undefined {
  const known = new Map(earlier.map((each) => [each.id.toLowerCase(), each]));
  for (const [at, { id, deliver = usual }] of tasks.entries()) {
    if (known.has(id.toLowerCase()))
      return { path: ["tasks", at, "id"], message: `is "${id}", which another task has.` };
    known.set(id.toLowerCase(), { id, deliver });
  }
  for (const [at, { id, after, deliver = usual }] of tasks.entries())
    for (const [position, name] of after.entries()) {
      const path = ["tasks", at, "after", position];
      const parent = known.get(name.toLowerCase());
      if (!parent) return { path, message: `names "${name}", which is no task's id.` };
      if (deliver !== "none" && parent.deliver !== "merge" && parent.deliver !== deliver) {
        const done = deliver === "merge" ? "merged" : "pushed";
        return { path, message: `names ${parent.id}, which is not ${done}, so ${id} cannot be. Deliver both alike.` };
      }
      after[position] = parent.id;
    }
  const circle = findCircle(tasks);
  const at = tasks.findIndex(({ id }) => id === circle?.[0]);
  return circle && { path: ["tasks", at, "after"], message: `makes a cycle: ${circle.join(" after ")}.` };
}

function findCircle(tasks: BatchFile["tasks"]): string[] | undefined {
  const parentsOf = new Map(tasks.map(({ id, after }) => [id, after]));
  const cleared = new Set<string>();
  const visit = (id: string, trail: string[]): string[] | undefined => {
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    for (const parent of cleared.has(id) ? [] : (parentsOf.get(id) ?? [])) {
      const circle = visit(parent, [...trail, id]);
      if (circle) return circle;
    }
    cleared.add(id);
    return undefined;
  };
  return tasks.map(({ id }) => visit(id, [])).find(Boolean);
}
