import { type KeyboardEvent, type ReactNode, useId, useMemo, useState } from "react";
import { Link } from "wouter";
import type { BatchTask } from "../../src/model/batch.ts";
import { safeLine } from "../../src/model/wording.ts";
import { stagesOf } from "./layout.ts";
import { MemberStatus } from "./states.tsx";

/** In pixels. Nodes have one size, so that edges are drawn with no measuring. */
const NODE = { width: 148, height: 48 };
const PITCH = { x: 196, y: 58 };
const MOVES: Record<string, [stages: number, rows: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

interface Place {
  stage: number;
  row: number;
}

/** It is one stop for Tab, and the arrow keys move within it. A screen reader gets a list for each stage. */
export function Graph({ tasks }: { tasks: BatchTask[] }): ReactNode {
  const prefix = useId();
  const stages = useMemo(() => stagesOf(tasks), [tasks]);
  const places = new Map(stages.flatMap((each, stage) => each.map(({ id }, row) => [id, { stage, row }] as const)));
  const [current, setCurrent] = useState(stages[0]?.[0]?.id);
  const [marked, setMarked] = useState<string>();
  const move = (event: KeyboardEvent, id: string): void => {
    const from = places.get(id);
    const [across, down] = MOVES[event.key] ?? [];
    if (!from || across === undefined || down === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const stage = stages[from.stage + across] ?? [];
    const own = stages[from.stage]?.[from.row];
    const linked = stage.find((other) => other.after.includes(id) || own?.after.includes(other.id));
    const to = linked ?? stage[Math.min(from.row + down, stage.length - 1)];
    if (to) document.getElementById(prefix + to.id)?.focus();
  };
  const width = (stages.length - 1) * PITCH.x + NODE.width;
  const height = (Math.max(...stages.map(({ length }) => length)) - 1) * PITCH.y + NODE.height;
  return (
    <div className="graph" data-marking={marked ? true : undefined}>
      <div style={{ width, height }}>
        <svg aria-hidden="true" {...{ width, height }}>
          {tasks.flatMap(({ id, after }) =>
            after.map((parent) => (
              <path
                key={`${parent} ${id}`}
                d={edge(places.get(parent), places.get(id))}
                data-marked={marked === id || marked === parent || undefined}
              />
            )),
          )}
        </svg>
        {stages.map((each, stage) => (
          <ul key={each[0]?.id} aria-label={`Stage ${stage + 1} of ${stages.length}`}>
            {each.map((task, row) => {
              const { id, taskId, title, reason, after, state } = task;
              const node = {
                id: prefix + id,
                title: [title, after.length > 0 && `After ${after.join(", ")}`, reason]
                  .flatMap((line) => (line ? safeLine(line) : []))
                  .join("\n"),
                tabIndex: id === current ? 0 : -1,
                onKeyDown: (event: KeyboardEvent) => move(event, id),
                onFocus() {
                  setCurrent(id);
                  setMarked(id);
                },
                onBlur: () => setMarked(undefined),
                onPointerEnter: () => setMarked(id),
                onPointerLeave: () => setMarked(undefined),
                children: (
                  <>
                    <b className="clip">{id}</b> <MemberStatus task={task} />
                    {after.length > 0 && <span className="unseen">, after {after.join(", ")}</span>}
                  </>
                ),
              };
              return (
                <li key={id} data-state={state} style={{ ...NODE, left: stage * PITCH.x, top: row * PITCH.y }}>
                  {taskId ? <Link href={`/tasks/${taskId}`} {...node} /> : <div {...node} />}
                </li>
              );
            })}
          </ul>
        ))}
      </div>
    </div>
  );
}

/** One that skips a stage runs between two rows, or it would seem to end at a node that it passes behind. */
function edge(from: Place | undefined, to: Place | undefined): string {
  if (!from || !to) return "";
  const gap = PITCH.x - NODE.width;
  const start = from.stage * PITCH.x + NODE.width;
  const end = to.stage * PITCH.x;
  const middleOf = ({ row }: Place): number => row * PITCH.y + NODE.height / 2;
  const curve = (x: number, y: number, toY: number): string =>
    `C${x + gap / 2} ${y} ${x + gap / 2} ${toY} ${x + gap} ${toY}`;
  const head = `M${start} ${middleOf(from)}`;
  if (to.stage === from.stage + 1) return head + curve(start, middleOf(from), middleOf(to));
  const lane = middleOf(from) + (from.row > to.row ? -PITCH.y : PITCH.y) / 2;
  return `${head}${curve(start, middleOf(from), lane)}H${end - gap}${curve(end - gap, lane, middleOf(to))}`;
}
