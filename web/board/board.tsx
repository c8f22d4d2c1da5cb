import "./board.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Search, SearchX, SquareKanban } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Link, useSearchParams } from "wouter";
import type { Card } from "../../src/model/board.ts";
import type { Conflict, Phase } from "../../src/model/task.ts";
import { count } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { useConflicts, useRuntimeName } from "../task/facts.tsx";
import { useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Empty, Keys, PageHeader, Select } from "../ui/controls.tsx";
import { toasts } from "../ui/toasts.tsx";
import { TaskCard } from "./card.tsx";
import { folderName, matches } from "./search.ts";

const COLUMNS: { title: string; phases: Phase[]; empty: string }[] = [
  { title: "Backlog", phases: ["backlog"], empty: "Written now, started later" },
  { title: "In progress", phases: ["in-progress"], empty: "No agent is at work" },
  { title: "Review", phases: ["review"], empty: "Nothing to review" },
  { title: "Delivered", phases: ["delivered"], empty: "No open pull request" },
  { title: "Done", phases: ["done", "archived"], empty: "Nothing is merged yet" },
];
const STATES: Record<string, { label: string; has(card: Card): boolean }> = {
  "": { label: "Any state", has: ({ phase }) => phase !== "archived" },
  waiting: { label: "Needs you", has: ({ requests, trouble }) => requests.length > 0 || trouble !== null },
  busy: { label: "Running", has: ({ busy }) => busy !== null },
  archived: { label: "Archived", has: ({ phase }) => phase === "archived" },
};
const CARD_HEIGHT = 88;

export function Board(): ReactNode {
  const all = (useCell(cards) ?? []).filter(({ kind }) => kind === "task");
  const [params, setParams] = useSearchParams();
  const nameOf = useRuntimeName();
  const conflicts = useConflicts();
  const searchField = useRef<HTMLInputElement>(null);
  const [search = "", repository = "", runtime = "", state = ""] = ["q", "repository", "runtime", "state"].map(
    (name) => params.get(name) ?? "",
  );
  const set =
    (name: string) =>
    (value: string): void =>
      setParams(
        Object.entries({ ...Object.fromEntries(params), [name]: value }).filter(([, kept]) => kept),
        { replace: true },
      );
  const distinct = (key: "repository" | "runtime"): string[] => [...new Set(all.map((card) => card[key]))].sort();
  const repositories = distinct("repository");
  const shown = all.filter(
    (card) =>
      matches(card, search) &&
      STATES[Object.hasOwn(STATES, state) ? state : ""]?.has(card) &&
      ["", card.repository].includes(repository) &&
      ["", card.runtime].includes(runtime),
  );
  const reclaim = useAction(async () => {
    const { archived } = await call("POST /gc", {});
    toasts.add({ title: `Reclaimed the disk of ${count(archived.length, "task")}. Their records stay, as archived.` });
  });

  useCommands("Board", [
    { label: "Search the board", keys: "/", run: () => searchField.current?.focus() },
    { label: "Next card", keys: "j", run: () => moveFocus(0, 1) },
    { label: "Previous card", keys: "k", run: () => moveFocus(0, -1) },
    { label: "Column to the left", keys: "h", run: () => moveFocus(-1, 0) },
    { label: "Column to the right", keys: "l", run: () => moveFocus(1, 0) },
    { label: "Reclaim the disk of merged tasks", run: reclaim.run },
  ]);
  if (all.length === 0) return <Welcome />;
  return (
    <>
      <PageHeader title="Board">
        <label className="search">
          <Search />
          <input
            ref={searchField}
            type="search"
            aria-label="Search"
            placeholder="Search"
            value={search}
            onChange={({ target }) => set("q")(target.value)}
          />
        </label>
        <Select
          aria-label="Repository"
          value={repository}
          onChange={set("repository")}
          choices={[
            { value: "", label: "All repositories" },
            ...repositories.map((value) => ({ value, label: labelAmong(repositories, value) })),
          ]}
        />
        <Select
          aria-label="Runtime"
          value={runtime}
          onChange={set("runtime")}
          choices={[
            { value: "", label: "All runtimes" },
            ...distinct("runtime").map((value) => ({ value, label: nameOf(value) })),
          ]}
        />
        <Select
          aria-label="State"
          value={state}
          onChange={set("state")}
          choices={Object.entries(STATES).map(([value, { label }]) => ({ value, label }))}
        />
      </PageHeader>
      {shown.length === 0 && params.size > 0 ? (
        <Empty icon={SearchX} title="No task matches">
          <Button onClick={() => setParams({})}>Clear the filters</Button>
        </Empty>
      ) : (
        <div className="columns">
          {COLUMNS.map(({ title, phases, empty }) => (
            <Column
              key={title}
              {...{ title, conflicts }}
              empty={params.size > 0 ? "No match" : empty}
              cards={shown.filter(({ phase }) => phases.includes(phase))}
              withRepository={repositories.length > 1}
            />
          ))}
        </div>
      )}
    </>
  );
}

interface ColumnProps {
  title: string;
  empty: string;
  cards: Card[];
  conflicts: Conflict[];
  withRepository: boolean;
}

function Column({ title, empty, cards, conflicts, withRepository }: ColumnProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: cards.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => cards[index]?.id ?? index,
    estimateSize: () => CARD_HEIGHT,
    gap: 8,
  });
  return (
    <section className="column" aria-label={title}>
      <h2>
        {title} <span className="muted">{cards.length}</span>
      </h2>
      <div ref={scroller} className="scroller">
        {cards.length === 0 && <p className="vacant">{empty}</p>}
        <ul className="virtual" style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ key, index, start }) => {
            const card = cards[index] as Card;
            const conflicted = conflicts.some((conflict) => [conflict.taskId, conflict.with].includes(card.id));
            return (
              <li key={key} ref={rows.measureElement} data-index={index} style={{ top: start }}>
                <TaskCard {...{ card, conflicted, withRepository }} />
              </li>
            );
          })}
        </ul>
      </div>
    </section>
  );
}

function Welcome(): ReactNode {
  const installed = useGet("GET /setup", {}).data?.runtimes.some((runtime) => runtime.installed);
  return (
    <>
      <PageHeader title="Board" />
      <Empty icon={SquareKanban} title="Give an agent its first task">
        <p>
          It works in a worktree of its own, and asks you before it does more. Belay runs your checks on the result.
        </p>
        {installed === false ? (
          <Link href="/runtimes" className="button" data-look="primary">
            Set up an agent
          </Link>
        ) : (
          <Link href="/new" className="button" data-look="primary">
            Write a task <Keys keys="c" />
          </Link>
        )}
        <p>
          No agent at hand? <code>belay demo --board</code> needs no account.
        </p>
      </Empty>
    </>
  );
}

function labelAmong(paths: string[], path: string): string {
  return paths.some((other) => other !== path && folderName(other) === folderName(path)) ? path : folderName(path);
}

function moveFocus(across: number, down: number): void {
  const columns = [...document.querySelectorAll(".column")]
    .map((column) => [...column.querySelectorAll<HTMLElement>(".card")])
    .filter((column) => column.length > 0);
  const focused = document.activeElement as HTMLElement;
  const at = columns.findIndex((column) => column.includes(focused));
  const column = columns[at + across];
  const row = (columns[at]?.indexOf(focused) ?? 0) + down;
  (at < 0 ? columns[0]?.[0] : column?.[Math.min(row, column.length - 1)])?.focus();
}
