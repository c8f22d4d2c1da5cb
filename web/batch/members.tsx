import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { BatchTask } from "../../src/model/batch.ts";
import { count, describeCost, formatDuration, safeLine } from "../../src/model/wording.ts";
import { TaskStep } from "../task/task-step.tsx";
import { WaitingStatus } from "../task/waiting.tsx";
import { Button } from "../ui/controls.tsx";
import { WebLink } from "../ui/markdown.tsx";
import { Sentence, Status } from "../ui/status.tsx";

const LISTED = 10;

export function Part({ title, total, children }: { title: string; total: number; children: ReactNode }): ReactNode {
  return (
    total > 0 && (
      <section aria-label={title}>
        <h2>
          {title} <span className="muted">{total}</span>
        </h2>
        {children}
      </section>
    )
  );
}

/** The tasks that are in one state. A long list is folded, unless it needs the person. */
export function Members({ title, tasks }: { title: string; tasks: BatchTask[] }): ReactNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const shown = isUnfolded || tasks[0]?.state === "needs-you" ? tasks : tasks.slice(0, LISTED);
  return (
    <Part title={title} total={tasks.length}>
      <ul className="batch-rows">
        {shown.map((task) => (
          <li key={task.id}>
            <p className="batch-line">
              {task.taskId && <Link href={`/tasks/${task.taskId}`}>{safeLine(task.title ?? task.id)}</Link>}
              <code className="id">{task.id}</code>
            </p>
            <Standing task={task} />
          </li>
        ))}
      </ul>
      {shown.length < tasks.length && <Button onClick={() => setUnfolded(true)}>Show all {tasks.length}</Button>}
    </Part>
  );
}

function Standing({ task }: { task: BatchTask }): ReactNode {
  const { state, reason, next } = task;
  if (state === "working") return null;
  if (state === "waiting") return reason && <WaitingStatus reason={reason} />;
  if (state !== "needs-you") return <Proof task={task} />;
  return (
    <>
      <p className="lined">
        <Sentence text={reason ?? ""} />
      </p>
      {next && <TaskStep step={next} />}
    </>
  );
}

function Proof({ task }: { task: BatchTask }): ReactNode {
  const { taskId, commit, pullRequest, checks, review, rounds, durationMs, usage } = task;
  const facts = [
    review && `review ${review}`,
    rounds > 0 && `${count(rounds, "round")} of fixes`,
    durationMs > 0 && formatDuration(durationMs),
    describeCost(usage),
  ];
  return (
    <p className="marks">
      {checks.map(({ name, status }) => (
        <Status key={name} tone={status === "passed" ? "good" : "bad"}>
          {safeLine(name)} {status}
        </Status>
      ))}
      {taskId && checks.length === 0 && <Status tone="waiting">Not checked</Status>}
      {commit && <code className="id">{commit.slice(0, 12)}</code>}
      {pullRequest && <WebLink href={pullRequest}>Pull request</WebLink>}
      <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
      {taskId && <Link href={`/tasks/${taskId}/evidence`}>Evidence</Link>}
    </p>
  );
}
