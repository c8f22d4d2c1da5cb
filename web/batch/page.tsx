import "./batch.css";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import { type Batch, type BatchTask, describeProgress } from "../../src/model/batch.ts";
import { errorCode } from "../../src/model/error.ts";
import { formatDuration, safeLine } from "../../src/model/wording.ts";
import { may } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { BATCHES, refresh, useGet } from "../api/queries.ts";
import { folderName } from "../board/search.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Missing, PageHeader } from "../ui/controls.tsx";
import { Notice, Refusal } from "../ui/status.tsx";
import { BudgetDialog, describeSpending } from "./budget.tsx";
import { Graph } from "./graph.tsx";
import { Members, Part } from "./members.tsx";
import { MergeQueue } from "./merge-queue.tsx";
import { BatchStatus } from "./states.tsx";

/** For the clock, and for what changes no task, such as a stop from elsewhere. */
const LOOK_MS = { running: 5000, resting: 30_000 };

export function BatchPage({ id }: { id: string }): ReactNode {
  const { data: batch, error } = useGet(
    "GET /batches/{batch}",
    { batch: id },
    { refetchInterval: ({ state }) => (state.data?.state === "running" ? LOOK_MS.running : LOOK_MS.resting) },
  );
  if (!batch) return error && <Missing title="Batch" error={error} />;
  const { tasks, reason } = batch;
  const having = (state: BatchTask["state"]): BatchTask[] => tasks.filter((task) => task.state === state);
  return (
    <>
      <PageHeader title={safeLine(batch.title)}>
        <Actions batch={batch} />
      </PageHeader>
      <div className="page">
        <div className="batch">
          <Facts batch={batch} />
          <Refusal error={error} />
          {reason && <Notice tone="warn" message={reason} hint="nothing starts until you resume it." />}
          <Members title="Needs you" tasks={having("needs-you")} />
          <Part title="Tasks" total={tasks.length}>
            <Graph tasks={tasks} />
          </Part>
          <MergeQueue repository={batch.repository} />
          <Members title="Delivered" tasks={having("delivered")} />
          <Members title="Ready" tasks={having("ready")} />
          <Members title="Working" tasks={having("working")} />
          <Members title="Waiting" tasks={having("waiting")} />
        </div>
      </div>
    </>
  );
}

function Facts({ batch }: { batch: Batch }): ReactNode {
  const { id, state, repository, target, startedAt, endedAt } = batch;
  const facts = [
    `${folderName(repository)}${target ? ` → ${target}` : ""}`,
    formatDuration(Math.max(0, (endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt))),
    describeSpending(batch),
  ];
  return (
    <div>
      <p className="marks" role="status">
        <BatchStatus state={state} /> <span>{describeProgress(batch)}</span>
      </p>
      <p className="marks muted">
        <code className="id">{id}</code> <span>{safeLine(facts.filter(Boolean).join(" · "))}</span>
      </p>
    </div>
  );
}

function Actions({ batch }: { batch: Batch }): ReactNode {
  const { id, state } = batch;
  const [, navigate] = useLocation();
  const [isSpent, setSpent] = useState(false);
  const stop = useAction(() => call("POST /batches/{batch}/stop", { batch: id }).then(() => refresh(BATCHES)));
  const resume = useAction(async () => {
    try {
      await call("POST /batches/{batch}/resume", { batch: id });
      await refresh(BATCHES);
    } catch (error) {
      if (errorCode(error) !== "over-budget" || !may("widen")) throw error;
      setSpent(true);
    }
  });
  const add = (): void => navigate(`/batches/${id}/add`);
  // One that needs a person may still have a live run.
  const mayStop = state === "running" || (state === "needs-you" && !batch.endedAt);
  const mayResume = state === "stopped" || state === "needs-you";
  useCommands(
    "Batch",
    !may("work")
      ? []
      : [
          { label: "Add tasks", run: add },
          mayStop && { label: "Stop the batch", run: () => stop.run() },
          mayResume && { label: "Resume the batch", run: () => resume.run() },
        ],
  );
  if (!may("work")) return null;
  return (
    <div className="task-actions">
      <Button onClick={add}>Add tasks</Button>
      {mayStop && (
        <Button pending={stop.pending} onClick={() => stop.run()}>
          Stop
        </Button>
      )}
      {mayResume && (
        <Button
          look={state === "stopped" ? "primary" : undefined}
          title="Each task that stands still gets another try"
          pending={resume.pending}
          onClick={() => resume.run()}
        >
          Resume
        </Button>
      )}
      {isSpent && <BudgetDialog batch={batch} onClose={() => setSpent(false)} />}
    </div>
  );
}
