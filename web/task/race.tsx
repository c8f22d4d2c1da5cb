import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Card, TaskDetail } from "../../src/model/board.ts";
import type { RankedTask } from "../../src/model/task.ts";
import { describeCost, describeTokens, formatDuration, safeLine } from "../../src/model/wording.ts";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { useCell } from "../ui/cell.ts";
import { ProposedDiff } from "../ui/output.tsx";
import { Lines, Refusal } from "../ui/status.tsx";
import { CardState, ChecksStatus, DeliveryStatus, ReviewStatus, useRuntimeName } from "./facts.tsx";

const LOOK_MS = 10_000;
const SHOWN_FILES = 20;

/** The entries side by side. While any is running they keep their order, and have no places. */
export function Race({ task }: { task: TaskDetail }): ReactNode {
  const rivals = (useCell(cards) ?? [])
    .filter(({ id, race }) => id === task.id || (race && race === task.race))
    .toReversed();
  const running = rivals.filter(({ busy }) => busy).length;
  const {
    data: ranked = [],
    error,
    isPlaceholderData,
  } = useGet(
    "GET /tasks/{task}/rank",
    { task: task.id },
    { version: running, refetchInterval: LOOK_MS, placeholderData: (earlier) => earlier },
  );
  const settled = running === 0 && !isPlaceholderData;
  const entries = settled ? ranked : rivals.flatMap(({ id }) => ranked.find((entry) => entry.id === id) ?? []);
  return (
    <div className="race">
      <Refusal error={error} />
      {entries.map((entry) => (
        <Entry
          key={entry.id}
          {...{ entry, settled }}
          own={entry.id === task.id}
          card={rivals.find(({ id }) => id === entry.id)}
        />
      ))}
    </div>
  );
}

interface EntryProps {
  entry: RankedTask;
  card: Card | undefined;
  settled: boolean;
  /** The page's actions are for this one. */
  own: boolean;
}

function Entry({ entry, card, settled, own }: EntryProps): ReactNode {
  const { id, runtime, rank, run, usage, tree } = entry;
  const name = safeLine([useRuntimeName()(runtime), card?.model].filter(Boolean).join(" "));
  const files =
    useGet(
      "GET /tasks/{task}/diff",
      { task: id },
      { version: tree, staleTime: "static", placeholderData: (earlier) => earlier },
    ).data?.files ?? [];
  const took = run?.startedAt && run.endedAt && formatDuration(Date.parse(run.endedAt) - Date.parse(run.startedAt));
  return (
    <section className="stack" aria-label={`${name} ${id}`}>
      <header>
        <h2>
          {settled && <span className="count">{rank.place}</span>} {name}
        </h2>
        <span className="muted">{[took, describeTokens(usage), describeCost(usage)].filter(Boolean).join(" · ")}</span>
        {own ? (
          <b>This task</b>
        ) : (
          <Link href={`/tasks/${id}/race`} className="button">
            Switch to it
          </Link>
        )}
      </header>
      <p className="marks">
        <Lines {...entry.lines} />
        {card && <CardState card={card} />}
        <ChecksStatus task={entry} />
        <ReviewStatus task={entry} />
        <DeliveryStatus task={entry} />
      </p>
      {settled && <p className="muted">Ranked by: {safeLine(rank.reasons.join(" · "))}</p>}
      {files.slice(0, SHOWN_FILES).map(({ path, patch, remarks }) => (
        <ProposedDiff
          key={path}
          diff={{
            path,
            patch:
              patch === null ? "Too large to show." : /^@@/m.test(patch) || !remarks[0] ? patch : remarks.join(" · "),
          }}
          worktree={null}
        />
      ))}
      {files.length > SHOWN_FILES && <p className="muted">And {files.length - SHOWN_FILES} more.</p>}
    </section>
  );
}
