import "./batch.css";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Batch, BatchDraft } from "../../src/model/batch.ts";
import type { Setup } from "../../src/model/board.ts";
import { type Course, MAX_ROUNDS } from "../../src/model/course.ts";
import { count, safeLine } from "../../src/model/wording.ts";
import { may } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { AgentPicker, usualAgent } from "../compose/agent-picker.tsx";
import { CourseFields } from "../compose/course-fields.tsx";
import { BLANK, draftOf, guardUnload } from "../compose/draft.ts";
import { cell, useCell } from "../ui/cell.ts";
import { Button, PageHeader, PickField, TextArea, TextField } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { useSettled } from "../ui/settled.ts";
import { Notice, Refusal } from "../ui/status.tsx";
import { BudgetFields } from "./budget.tsx";
import { Entries } from "./entries.tsx";
import { entryFrom, type Fault, FILE, faultIn, fileOf, hasWords, type Plan } from "./file.ts";
import { Goal } from "./goal.tsx";

const USUAL_ROUNDS = 2;

/** By the batch that each adds to. In memory only, like every draft. */
const plans = cell<Record<string, Partial<Plan>>>({});
guardUnload(() => Object.values(plans.get()).some(({ entries }) => entries?.some(hasWords)));

/** With `add`, the tasks join that batch. */
export function NewBatch({ add }: { add?: string }): ReactNode {
  const { data: setup, error } = useGet("GET /setup", {});
  const { data: batch, error: missing } = useGet("GET /batches/{batch}", { batch: add ?? "" }, { enabled: !!add });
  const sibling = batch?.tasks.findLast(({ taskId, commit }) => taskId && !commit)?.taskId;
  const { data: task } = useGet("GET /tasks/{task}/brief", { task: sibling ?? "" }, { enabled: !!sibling });
  return (
    <>
      <PageHeader title={add ? "Add tasks" : "New batch"} />
      <div className="page">
        <Refusal error={error ?? missing} />
        {setup && (batch || !add) && (
          <Editor batch={batch} usual={usualPlan(setup, batch, task?.course)} setup={setup} />
        )}
      </div>
    </>
  );
}

/** Added tasks take the course of one that is there, as far as that is still known. */
function usualPlan(setup: Setup, batch: Batch | undefined, course: Course | null | undefined): Plan {
  const runtime = batch?.tasks.find((task) => task.runtime)?.runtime;
  return {
    repository: batch?.repository ?? setup.repositories[0] ?? "",
    title: "",
    agent: runtime ? { runtime } : usualAgent(setup),
    review: course?.review ?? "",
    deliver: course?.deliver ?? (batch?.tasks.some(({ commit }) => commit) ? "merge" : "none"),
    fix: String(course?.rounds ?? USUAL_ROUNDS),
    checks: "",
    budget: { tokens: "", cost: "" },
    entries: [],
  };
}

function Editor({ setup, batch, usual }: { setup: Setup; batch: Batch | undefined; usual: Plan }): ReactNode {
  const [, navigate] = useLocation();
  const place = batch?.id ?? "";
  const goal = draftOf(`batch ${place}`);
  const plan = { ...usual, ...useCell(plans)[place] };
  const { repository, title, agent, fix, checks, budget, entries } = plan;
  const choose = (change: Partial<Plan>): void =>
    plans.set({ ...plans.get(), [place]: { ...plans.get()[place], ...change } });
  const [fault, setFault] = useState<Fault>();
  const path = useSettled(repository);
  const { data: found } = useGet("GET /repository", { repository: path }, { enabled: path !== "" });

  // The person may have written on while the agent worked, so its tasks are only ever added.
  const onSplit = (draft: BatchDraft): void => {
    const now = plans.get()[place];
    choose({
      title: now?.title || draft.title,
      entries: [...(now?.entries ?? []).filter(hasWords), ...draft.tasks.map(entryFrom)],
    });
  };
  const start = useAction(async () => {
    setFault(undefined);
    const sent = plans.get()[place];
    const text = fileOf({ ...plan, title: title.trim() || count(entries.length, "task") });
    try {
      const { id } = await call("POST /batches", { text, file: FILE, repository, add: batch?.id });
      if (plans.get()[place] === sent) plans.set({ ...plans.get(), [place]: { repository, agent } });
      goal.set(BLANK);
      navigate(`/batches/${id}`);
    } catch (error) {
      setFault(faultIn(text, entries, error));
    }
  });

  return (
    <div className="stack new-batch">
      {batch && (
        <p className="muted">
          They join <Link href={`/batches/${batch.id}`}>{safeLine(batch.title)}</Link>, and can come after its tasks.
        </p>
      )}
      <Goal draft={goal} {...{ repository, agent, onSplit }} />
      <Form className="stack new-batch" onSubmit={() => entries.length > 0 && start.run()}>
        {!batch && (
          <div className="fields">
            <PickField
              label="Repository"
              other="Another folder…"
              required
              placeholder="~/code/shop"
              choices={setup.repositories.map((value) => ({ value, label: value }))}
              value={repository}
              onChange={(value) => choose({ repository: value })}
            />
            <TextField label="Title" value={title} onChange={(value) => choose({ title: value })} />
          </div>
        )}
        <AgentPicker label="Runtime" agent={agent} onChange={(value) => choose({ agent: value })} />
        <h2>Tasks</h2>
        <Entries
          {...{ entries, fault }}
          earlier={batch?.tasks.map(({ id }) => id) ?? []}
          onChange={(value) => choose({ entries: value })}
        />
        <h2>With nobody there</h2>
        <div className="fields">
          <CourseFields review={plan.review} deliver={plan.deliver} onChange={choose} />
          <TextField
            label="Rounds of fixes"
            type="number"
            min={0}
            max={MAX_ROUNDS}
            value={fix}
            onChange={(value) => choose({ fix: value })}
          />
        </div>
        <TextArea
          label={found?.checks.length ? `Checks, besides ${found.checks.join(", ")}` : "Checks"}
          placeholder={may("check") ? "One shell command a line" : "Not from a paired device"}
          disabled={!may("check")}
          value={checks}
          onChange={(value) => choose({ checks: value })}
        />
        {!batch && (
          <div className="fields">
            <BudgetFields budget={budget} onChange={(value) => choose({ budget: value })} />
          </div>
        )}
        {fault && !fault.key && (
          <div role="alert">
            <Notice tone="bad" {...fault.problem} />
          </div>
        )}
        <footer>
          <Button type="submit" look="primary" disabled={entries.length === 0} pending={start.pending}>
            {batch ? "Add" : "Start"} {entries.length > 0 ? count(entries.length, "task") : "the tasks"}
          </Button>
        </footer>
      </Form>
    </div>
  );
}
