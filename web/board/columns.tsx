import { useVirtualizer } from "@tanstack/react-virtual";
import type { ReactNode } from "react";
import { useRef } from "react";
import type { Card } from "../../src/model/board.ts";
import type { Conflict, Phase } from "../../src/model/task.ts";
import { TaskCard } from "./card.tsx";

const COLUMNS: { title: string; phases: Phase[]; empty: string }[] = [
  { title: "Backlog", phases: ["backlog"], empty: "Written now, started later" },
  { title: "In progress", phases: ["in-progress"], empty: "No agent is at work" },
  { title: "Review", phases: ["review"], empty: "Nothing to review" },
  { title: "Delivered", phases: ["delivered"], empty: "No open pull request" },
  { title: "Done", phases: ["done", "archived"], empty: "Nothing is merged yet" },
];
const CARD = { height: 88, gap: 8 };
const ROW = { height: 37, gap: 0 };

interface Tasks {
  cards: Card[];
  conflicts: Conflict[];
  /** The ids of those whose preview runs. */
  previewed: Set<string>;
  withRepository: boolean;
}

export function Columns({ cards, isFiltered, ...rest }: Tasks & { isFiltered: boolean }): ReactNode {
  return (
    <div className="columns">
      {COLUMNS.map(({ title, phases, empty }) => {
        const own = cards.filter((card) => phases.includes(placeOf(card)));
        return (
          <section key={title} className="column" aria-label={title}>
            <h2>
              {title} <span className="muted">{own.length}</span>
            </h2>
            <Cards {...rest} cards={own} size={CARD}>
              {own.length === 0 && <p className="vacant">{isFiltered ? "No match" : empty}</p>}
            </Cards>
          </section>
        );
      })}
    </div>
  );
}

/** One row for each task, newest first. */
export function TaskList(tasks: Tasks): ReactNode {
  return (
    <section className="column task-list" aria-label="Tasks">
      <Cards {...tasks} size={ROW} />
    </section>
  );
}

/** A turn that completed and changed nothing, such as an answer, leaves nothing to do. */
function placeOf({ phase, isAnswered, trouble }: Card): Phase {
  return phase === "in-progress" && isAnswered && !trouble ? "done" : phase;
}

function Cards({
  cards,
  conflicts,
  previewed,
  withRepository,
  size,
  children,
}: Tasks & { size: typeof CARD; children?: ReactNode }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: cards.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => cards[index]?.id ?? index,
    estimateSize: () => size.height,
    gap: size.gap,
  });
  return (
    <div ref={scroller} className="scroller">
      {children}
      <ul className="virtual" style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ key, index, start }) => {
          const card = cards[index] as Card;
          const conflicted = conflicts.some((conflict) => [conflict.taskId, conflict.with].includes(card.id));
          const column = size === ROW ? COLUMNS.find(({ phases }) => phases.includes(placeOf(card)))?.title : undefined;
          return (
            <li key={key} ref={rows.measureElement} data-index={index} style={{ top: start }}>
              <TaskCard {...{ card, conflicted, withRepository, column }} isPreviewed={previewed.has(card.id)} />
            </li>
          );
        })}
      </ul>
    </div>
  );
}
