import { AppWindow, GitMergeConflict, Workflow } from "lucide-react";
import { memo, type ReactNode } from "react";
import { Link } from "wouter";
import type { Card } from "../../src/model/board.ts";
import { describeCost, safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { CardState, ChecksStatus, ReviewStatus, useRuntimeName } from "../task/facts.tsx";
import { Lines, Status } from "../ui/status.tsx";
import { folderName } from "./search.ts";

const LOOK_MS = 30_000;

interface CardProps {
  card: Card;
  conflicted: boolean;
  withRepository: boolean;
  isPreviewed: boolean;
  /** In a list, the column that it would be in. */
  column: string | undefined;
}

/** Evidence comes from a look at the worktree, which only a card on screen takes, and which is never kept for later. */
export const TaskCard = memo(function TaskCard({
  card,
  conflicted,
  withRepository,
  isPreviewed,
  column,
}: CardProps): ReactNode {
  const { id, run } = card;
  const { data, error } = useGet(
    "GET /tasks/{task}/brief",
    { task: id },
    { enabled: card.phase !== "backlog" || card.waiting !== null, refetchInterval: LOOK_MS },
  );
  const task = error ? undefined : data;
  const facts = [
    useRuntimeName()(card.runtime),
    run?.host && `on ${run.host}`,
    card.race && "race",
    withRepository && folderName(card.repository),
    run?.startedAt && run.state !== "starting" && !run.confined && "unconfined",
    describeCost(card.usage),
  ];
  const link = (
    <Link
      href={`/tasks/${id}`}
      className="card"
      data-phase={card.phase}
      data-asks={card.requests.length > 0 || undefined}
    >
      {column && <span className="muted">{column}</span>}
      <h3>
        {card.unread && <span className="unread" role="img" aria-label="Unread" />}
        {safeLine(card.title)}
      </h3>
      <p className="byline">
        <span className="muted clip">{facts.filter(Boolean).join(" · ")}</span>
        {task?.changes[0] && <Lines {...task.lines} />}
      </p>
      <div className="marks">
        <CardState card={card} waiting={task?.waiting} />
        {task && <ChecksStatus task={task} />}
        {task && <ReviewStatus task={task} />}
        {task?.tree && task.changes.length === 0 && !card.busy && run?.state === "completed" && (
          <span className="muted">No changes</span>
        )}
        {task?.worktree && !task.tree && <Status tone="bad">Worktree unreadable</Status>}
        {isPreviewed && (
          <Status tone="plain" icon={AppWindow}>
            Preview
          </Status>
        )}
        {conflicted && (
          <Status tone="warn" icon={GitMergeConflict}>
            Conflicts
          </Status>
        )}
      </div>
    </Link>
  );
  if (!card.batch) return link;
  // A link cannot hold another.
  return (
    <div className="batched">
      {link}
      <Link href={`/batches/${card.batch}`} aria-label={`Batch ${card.batch}`} title={`Batch ${card.batch}`}>
        <Workflow />
      </Link>
    </div>
  );
});
