import { GitMergeConflict } from "lucide-react";
import type { ReactNode } from "react";
import { useState } from "react";
import { Link } from "wouter";
import { nameSome } from "../../src/model/abridge.ts";
import type { TaskDetail } from "../../src/model/board.ts";
import { describeConcern } from "../../src/model/evidence.ts";
import { step } from "../../src/model/step.ts";
import { describeCourse, safe, safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { Button } from "../ui/controls.tsx";
import { Markdown, WebLink } from "../ui/markdown.tsx";
import { NextStep } from "../ui/next-step.tsx";
import { Output } from "../ui/output.tsx";
import { Sentence, Status } from "../ui/status.tsx";
import { DeliveryStatus, ReviewStatus, toneOfCheck, useConflicts, useRuntimeName } from "./facts.tsx";
import { FindingView } from "./finding.tsx";
import { PullRequestPart } from "./pull-request.tsx";
import { Runs } from "./runs.tsx";
import { SettingsDialog } from "./settings-dialog.tsx";

const NAMED_PATHS = 8;
const STALE = "The files have changed since.";
export function Evidence({ task }: { task: TaskDetail }): ReactNode {
  const { id, tree, proof, concerns = [], warnings, setupChanges, acceptance, delivery } = task;
  const conflicts = useConflicts().filter((conflict) => [conflict.taskId, conflict.with].includes(id));
  const cautions = [
    ...concerns.map(describeConcern),
    ...warnings,
    ...(setupChanges.length > 0
      ? [
          `Setup changed ${nameSome(
            setupChanges.map(({ path }) => path),
            NAMED_PATHS,
          )}, which is not delivered.`,
        ]
      : []),
  ];
  return (
    <div className="page">
      <div className="evidence">
        <p className="muted">
          {tree ? (
            <>
              What Belay observed itself, judged against the files as they are now: tree{" "}
              <code>{tree.slice(0, 12)}</code>.
            </>
          ) : (
            "This task has no files that Belay can read."
          )}
        </p>
        {cautions.length + conflicts.length > 0 && (
          <Part title="Look at">
            {cautions.map((text) => (
              <Status key={text} tone="warn">
                <Sentence text={text} />
              </Status>
            ))}
            {task.keepsEarlierSettings && <NextStep step={step("check", id, { updateSettings: true })} />}
            {conflicts.map((conflict) => {
              const other = conflict.taskId === id ? conflict.with : conflict.taskId;
              return (
                <Status key={other} tone="warn" icon={GitMergeConflict}>
                  Conflicts with {other ? <Link href={`/tasks/${other}`}>task {other}</Link> : task.target} in{" "}
                  {safeLine(nameSome(conflict.paths, NAMED_PATHS))}
                </Status>
              );
            })}
          </Part>
        )}
        {(task.course || task.issue) && (
          <Part title="The job">
            {task.issue && (
              <p>
                It resolves <WebLink href={task.issue.url}>issue {task.issue.number}</WebLink>.
              </p>
            )}
            {task.course && <p>Belay {safeLine(describeCourse(task.course))}.</p>}
          </Part>
        )}
        <Part title="Checks">
          <Checks task={task} />
        </Part>
        {proof && (
          <Part title="Proof">
            <Status tone={proof.stale ? "stale" : proof.status === "proven" ? "good" : "warn"}>
              {proof.stale ? `It was ${proof.status}. ${STALE}` : safe(proof.reason)}
            </Status>
          </Part>
        )}
        <Part title="Review">
          <ReviewPart task={task} />
        </Part>
        {task.claims && (
          <Part title="The agent says">
            <b>{safeLine(task.claims.title)}</b>
            {task.claims.summary && <Markdown text={task.claims.summary} />}
            <p className="muted">
              Nobody has verified these words. A delivery proposes them, and you can change them there.
            </p>
          </Part>
        )}
        {(delivery || acceptance?.explicit) && (
          <Part title="Delivery">
            <p className="marks">
              <DeliveryStatus task={task} /> {delivery && <code className="id">{delivery.commit.slice(0, 12)}</code>}
            </p>
            {acceptance?.stale && !delivery && <Status tone="stale">It was accepted. {STALE}</Status>}
            {acceptance?.forced[0] && (
              <Status tone="warn">By force, although {safeLine(acceptance.forced.join("; "))}</Status>
            )}
            {delivery?.advice && (
              <p>
                <Sentence text={delivery.advice} />
              </p>
            )}
          </Part>
        )}
        {delivery?.pullRequest && (
          <Part title="Pull request">
            <PullRequestPart task={task} pullRequest={delivery.pullRequest} />
          </Part>
        )}
        {task.runs?.[0] && (
          <Part title="Runs">
            <Runs task={task} />
          </Part>
        )}
      </div>
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <div className="stack">{children}</div>
    </section>
  );
}

function Checks({ task }: { task: TaskDetail }): ReactNode {
  const { id, checks, commands, remote } = task;
  const [adding, setAdding] = useState(false);
  const { data: logs } = useGet("GET /tasks/{task}/check-output", { task: id });
  if (commands.length === 0)
    return (
      <div>
        <p className="muted">This task has none, so nothing is verified.</p>
        {task.phase !== "archived" && (
          <p className="next-step">
            <Button onClick={() => setAdding(true)}>Add a check…</Button>
          </p>
        )}
        {adding && <SettingsDialog task={task} onClose={() => setAdding(false)} />}
      </div>
    );
  return commands.map(({ name, command }) => {
    const check = checks.find((each) => each.name === name);
    const tone = check ? toneOfCheck(check) : "waiting";
    return (
      <details key={name} open={tone === "bad"}>
        <summary>
          <Status tone={tone}>
            {safeLine(name)} {tone === "stale" ? `had ${check?.status}. ${STALE}` : (check?.status ?? "has not run")}
          </Status>
          {remote && check && <span className="muted">&nbsp;on {check.host ?? "this machine"}</span>}
        </summary>
        <Output text={`$ ${command}\n${logs?.find((log) => log.name === name)?.output ?? ""}`} />
      </details>
    );
  });
}

function ReviewPart({ task }: { task: TaskDetail }): ReactNode {
  const { review, busy } = task;
  const nameOf = useRuntimeName();
  if (!review)
    return busy === "review" ? (
      <Status tone="busy">In review</Status>
    ) : (
      <p className="muted">No agent has reviewed this.</p>
    );
  return (
    <>
      <p className="marks">
        <ReviewStatus task={task} />{" "}
        <span className="muted">
          The opinion of {nameOf(review.runtime)}
          {review.host && `, on ${review.host}`}.{review.stale && ` ${STALE}`}
        </span>
      </p>
      {review.summary && <p className="lined">{safe(review.summary)}</p>}
      {review.findings.map((finding, position) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: findings are known by their numbers.
        <FindingView key={position} {...{ task, finding }} number={position + 1} linked />
      ))}
    </>
  );
}
