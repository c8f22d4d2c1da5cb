import "./transcript.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import { Button } from "../ui/controls.tsx";
import { Refusal } from "../ui/status.tsx";
import type { useJournal } from "./journal.ts";
import type { Row } from "./row-list.ts";
import { TranscriptRow } from "./rows.tsx";

const NEAR_PX = 48;
const LINE_PX = 21;
const LINE_CHARACTERS = 110;

export function Transcript({ task, journal }: { task: TaskDetail; journal: ReturnType<typeof useJournal> }): ReactNode {
  const { rows, earlier, loadEarlier, error } = journal;
  return (
    <div className="transcript">
      <Refusal error={error} />
      {rows && <Rows {...{ task, rows }} loadEarlier={earlier && !error ? loadEarlier : undefined} />}
    </div>
  );
}

interface RowsProps {
  task: TaskDetail;
  rows: Row[];
  loadEarlier: (() => Promise<void>) | undefined;
}

/** It follows the end only while the reader is there. */
function Rows({ task, rows, loadEarlier }: RowsProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [toggled, setToggled] = useState<ReadonlySet<string>>(new Set());
  // A row that is unfolded stays under the pointer. New rows are followed again.
  const [unfoldedIn, setUnfoldedIn] = useState<Row[]>();
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => rows[index]?.key ?? index,
    estimateSize: (index) => estimateHeight(rows[index]),
    initialOffset: () => rows.reduce((sum, row) => sum + estimateHeight(row), 0),
    anchorTo: unfoldedIn === rows ? "start" : "end",
    followOnAppend: true,
    scrollEndThreshold: NEAR_PX,
    paddingStart: 16,
    paddingEnd: 4,
  });
  const items = list.getVirtualItems();
  useLayoutEffect(() => list.scrollToEnd(), [list]);
  useEffect(() => {
    if (rows.length === 0 || (items[0]?.index === 0 && (scroller.current?.scrollTop ?? 0) < innerHeight))
      void loadEarlier?.();
  });
  const toggle = (key: string): void => {
    setUnfoldedIn(rows);
    setToggled(new Set(toggled.has(key) ? [...toggled].filter((other) => other !== key) : [...toggled, key]));
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard. */}
      <section ref={scroller} className="scroller" aria-label="Transcript" tabIndex={0}>
        <div className="virtual measure" style={{ height: list.getTotalSize() }}>
          {items.map(({ key, index, start }) => {
            const row = rows[index] as Row;
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                data-row={row.type === "text" ? row.channel : row.type}
                style={{ top: start }}
              >
                <TranscriptRow {...{ task, row }} open={toggled.has(row.key)} onToggle={() => toggle(row.key)} />
              </div>
            );
          })}
        </div>
      </section>
      {!list.isAtEnd(innerHeight / 2) && (
        <Button data-latest icon={ArrowDown} onClick={() => list.scrollToEnd()}>
          Latest
        </Button>
      )}
    </>
  );
}

function estimateHeight(row: Row | undefined): number {
  if (row?.type !== "text" || row.channel !== "message") return 1.5 * LINE_PX;
  return LINE_PX * (row.text.split("\n").length + Math.floor(row.text.length / LINE_CHARACTERS));
}
