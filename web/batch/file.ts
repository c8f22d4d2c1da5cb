// A batch as it is edited, and the file that it is sent as.

import type { BatchDraft } from "../../src/model/batch.ts";
import { type Problem, toProblem } from "../../src/model/error.ts";
import { capitalized } from "../../src/model/wording.ts";
import type { Agent } from "../compose/agent-picker.tsx";
import type { CourseChoice } from "../compose/course-fields.tsx";
import type { BudgetChoice } from "./budget.tsx";

export const FILE = "batch.json";

export interface Entry {
  /** Stays while its id is edited. */
  key: string;
  id: string;
  prompt: string;
  issue: string;
  /** Ids, with commas or spaces between them. */
  after: string;
}

export interface Plan extends CourseChoice {
  repository: string;
  title: string;
  agent: Agent;
  fix: string;
  /** One command a line. */
  checks: string;
  budget: BudgetChoice;
  entries: Entry[];
}

/** A refusal, with the key of the entry that it is about, if any. */
export interface Fault {
  key: string | undefined;
  problem: Problem;
}

export function entryFrom({ id, prompt, after = [] }: BatchDraft["tasks"][number]): Entry {
  return { key: crypto.randomUUID(), id, prompt, issue: "", after: after.join(", ") };
}

export function hasWords({ prompt, issue }: Entry): boolean {
  return (prompt + issue).trim() !== "";
}

/** Indented, so that the line of a refusal tells its task. */
export function fileOf({ title, agent, review, fix, deliver, checks, budget, entries }: Plan): string {
  const file = {
    title: title.trim(),
    ...agent,
    review,
    fix,
    deliver,
    checks: checks.split("\n").filter((line) => line.trim() !== ""),
    budget,
    tasks: entries.map(({ id, prompt, issue, after }) => ({
      id: id.trim() || " ",
      prompt: prompt.trim(),
      issue: issue.trim().replace(/^#/, ""),
      after: after.split(/[\s,]+/).filter(Boolean),
    })),
  };
  return JSON.stringify(file, (_, value: unknown) => (value === "" ? undefined : value), 2);
}

/** The person never sees the file, so its name, its line and the path to the task are left out. */
export function faultIn(text: string, entries: Entry[], error: unknown): Fault {
  const problem = toProblem(error);
  const [, line, rest] = /^batch\.json:(\d+)(?::\d+)?: (.*)$/s.exec(problem.message) ?? [];
  if (!line || !rest) return { key: undefined, problem };
  const above = text.split("\n").slice(0, Number(line));
  const key = entries[above.filter((each) => each === "    {").length - 1]?.key;
  const message = rest.replace(/^`?tasks[.[]\d+\]?(?:\.(\w+)\S*|`?) /, (_, field?: string) =>
    field ? `“${capitalized(field)}” ` : "This task ",
  );
  return { key, problem: { ...problem, message, hint: message === rest ? problem.hint : "" } };
}
