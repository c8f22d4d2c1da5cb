import { safeLine } from "../../src/model/wording.ts";
import { preference } from "../ui/cell.ts";
import { IconButton, Missing } from "../ui/controls.tsx";
import { Columns, TaskList } from "./columns.tsx";
import { useSearch } from "./search.ts";
import "./board.css";
import { List, Search, SearchX, SquareKanban } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Link } from "wouter";
import type { Card } from "../../src/model/board.ts";
import { count } from "../../src/model/wording.ts";
import { may } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { useConflicts, useRuntimeName } from "../task/facts.tsx";
import { useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Empty, Keys, PageHeader, Select } from "../ui/controls.tsx";
import { useSearchParams } from "../ui/search-params.ts";
import { toasts } from "../ui/toasts.tsx";
import { folderName } from "./search.ts";

const STATES: Record<string, { label: string; has(card: Card): boolean }> = {
  "": { label: "Any state", has: ({ phase }) => phase !== "archived" },
  waiting: { label: "Needs you", has: ({ requests, trouble }) => requests.length > 0 || trouble !== null },
  busy: { label: "Running", has: ({ activity, requests }) => activity !== null && requests.length === 0 },
  unread: { label: "Unread", has: ({ unread }) => unread !== null },
  archived: { label: "Archived", has: ({ phase }) => phase === "archived" },
};
// Columns do not fit a phone.
const layout = preference("board", matchMedia("(width < 720px)").matches ? ["list", "columns"] : ["columns", "list"]);

export function Board(): ReactNode {
  const known = useCell(cards) ?? [];
  const all = known.filter(({ kind }) => kind === "task");
  const other = useCell(layout) === "list" ? "columns" : "list";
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
      setParams({ ...Object.fromEntries(params), [name]: value }, { replace: true });
  const { matches, isPending } = useSearch(search);
  const distinct = (key: "repository" | "runtime"): string[] => [...new Set(all.map((card) => card[key]))].sort();
  const repositories = distinct("repository");
  const shown = all.filter(
    (card) =>
      matches(card) &&
      STATES[Object.hasOwn(STATES, state) ? state : ""]?.has(card) &&
      ["", card.repository].includes(repository) &&
      ["", card.runtime].includes(runtime),
  );
  const reclaim = useAction(async () => {
    const { archived } = await call("POST /gc", {});
    toasts.add({ title: `Reclaimed the disk of ${count(archived.length, "task")}. The records stay, as archived.` });
  });

  useCommands("Board", [
    { label: "Search the board", keys: "/", run: () => searchField.current?.focus() },
    { label: "Next card", keys: "j", run: () => moveFocus(0, 1) },
    { label: "Previous card", keys: "k", run: () => moveFocus(0, -1) },
    { label: "Column to the left", keys: "h", run: () => moveFocus(-1, 0) },
    { label: "Column to the right", keys: "l", run: () => moveFocus(1, 0) },
    may("discard") && { label: "Reclaim the disk of merged tasks", run: reclaim.run },
    { label: `Show the tasks as ${other === "list" ? "a list" : other}`, keys: "s", run: () => layout.set(other) },
  ]);
  const unknown =
    repository && !repositories.includes(repository)
      ? repository
      : runtime && !distinct("runtime").includes(runtime) && runtime;
  if (unknown) return <Missing title="Not found" error={new Error(`No task is of ${safeLine(unknown)}`)} />;
  if (all.length === 0) return <Welcome />;
  const previewed = new Set(
    known.flatMap(({ kind, owner, busy }) => (kind === "preview" && busy && owner ? owner : [])),
  );
  const tasks = { cards: shown, conflicts, previewed, withRepository: repositories.length > 1 };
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
            onKeyDown={(event) => {
              // A browser would empty the field on Escape.
              if (["Escape", "Enter", "ArrowDown"].includes(event.key)) event.preventDefault();
              if (event.key === "Enter" || event.key === "ArrowDown") moveFocus(0, 0);
            }}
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
        <IconButton
          label={other === "list" ? "Show as a list" : "Show as columns"}
          icon={other === "list" ? List : SquareKanban}
          onClick={() => layout.set(other)}
        />
      </PageHeader>
      {shown.length === 0 && params.size > 0 && !isPending ? (
        <Empty icon={SearchX} title="No task matches">
          <Button onClick={() => setParams({})}>Clear the filters</Button>
        </Empty>
      ) : other === "list" ? (
        <Columns {...tasks} isFiltered={params.size > 0} />
      ) : (
        <TaskList {...tasks} />
      )}
    </>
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
