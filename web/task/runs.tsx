import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { RunSummary } from "../../src/model/task.ts";
import { isEditing } from "../../src/model/task.ts";
import { count } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { toasts } from "../ui/toasts.tsx";
import { PURPOSES, STATES } from "./facts.tsx";

/** Every run, newest first, with the way back to the files that it left. */
export function Runs({ task }: { task: TaskDetail }): ReactNode {
  const { id, runs = [], tree, busy, worktree } = task;
  const [chosen, setChosen] = useState<RunSummary>();
  const rewind = useAction(async (run: RunSummary | "undo") => {
    await call("POST /tasks/{task}/rewind", { task: id, run: run === "undo" ? run : run.id });
    setChosen(undefined);
    toasts.add({
      title: `${run === "undo" ? "That is undone" : `The files are as after ${nameOfRun(run, runs).toLowerCase()}`}. The agent is told on its next turn.`,
    });
  });
  const idle = !busy && worktree !== null;
  // Anything older would take later work with it.
  const last = runs.findLast(({ purpose }) => purpose !== "check");
  const undoable = (last?.purpose === "rewind" || last?.purpose === "update") && last.tree === tree ? last : undefined;
  const later = chosen
    ? runs.slice(runs.findIndex((run) => run.id === chosen.id) + 1).filter(({ purpose }) => purpose === "edit").length
    : 0;
  return (
    <>
      <ol className="runs">
        {runs.toReversed().map((run) => (
          <li key={run.id}>
            <span>{describeRun(run, runs)}</span>
            {run.tree && <code className="id">{run.tree.slice(0, 12)}</code>}
            {idle && isRestorable(run, runs, tree) && (
              <Button needs="work" look="quiet" icon={Undo2} disabled={rewind.pending} onClick={() => setChosen(run)}>
                Rewind to here…
              </Button>
            )}
            {idle && run === undoable && (
              <Button
                needs="work"
                look="quiet"
                icon={Undo2}
                disabled={rewind.pending}
                onClick={() => rewind.run("undo")}
              >
                Undo
              </Button>
            )}
          </li>
        ))}
      </ol>
      {chosen && (
        <ActionModal
          title={`Rewind to ${nameOfRun(chosen, runs).toLowerCase()}`}
          verb="Rewind"
          action={{ ...rewind, run: () => rewind.run(chosen), error: null }}
          onClose={() => setChosen(undefined)}
        >
          <p>
            This replaces the task's files and commits as they are now
            {later > 0 && `, with the work of ${count(later, "later turn")}`}. They stay in this list, so you can come
            back to them.
            {task.delivery?.state === "merged" && " What was merged stays merged."}
          </p>
        </ActionModal>
      )}
    </>
  );
}

/** Each state is offered once, at the first run that left it. A snapshot may differ in its commits alone. */
function isRestorable(run: RunSummary, runs: RunSummary[], now: string | null): boolean {
  if (run.tree === null || run.purpose === "save") return run.tree !== null;
  return run.tree !== now && (run.purpose === "edit" || runs.find(({ tree }) => tree === run.tree) === run);
}

export function nameOfRun(run: RunSummary, runs: RunSummary[]): string {
  if (run.purpose !== "edit" || run.plan) return run.plan ? "Plan" : PURPOSES[run.purpose];
  return `Turn ${runs.filter(isEditing).findIndex(({ id }) => id === run.id) + 1}`;
}

export function describeRun(run: RunSummary, runs: RunSummary[]): string {
  if (run.purpose !== "rewind" || run.state !== "completed") return `${nameOfRun(run, runs)} ${STATES[run.state]}`;
  const first = runs.find(({ tree, plan }) => tree === run.tree && !plan);
  return first && first !== run ? `Rewound to ${nameOfRun(first, runs).toLowerCase()}` : "A file was reverted";
}
