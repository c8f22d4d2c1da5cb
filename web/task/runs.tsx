import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button } from "../ui/controls.tsx";
import { toasts } from "../ui/toasts.tsx";
import { PURPOSES, STATES } from "./facts.tsx";

/** Every run, newest first, with the way back to the files that it left. */
export function Runs({ task: { id, runs = [], tree, busy, worktree } }: { task: TaskDetail }): ReactNode {
  const rewind = useAction(async (run: string) => {
    await call("POST /tasks/{task}/rewind", { task: id, run });
    toasts.add({ title: "The files are restored. The agent is told on its next turn." });
  });
  const turns = runs.filter(({ purpose }) => purpose === "edit");
  const idle = !busy && worktree !== null;
  const undoable = runs.findLast(({ purpose }) => purpose === "rewind" || purpose === "update");
  return (
    <ol className="runs">
      {runs.toReversed().map((run) => (
        <li key={run.id}>
          <span>
            {PURPOSES[run.purpose]} {run.purpose === "edit" && turns.indexOf(run) + 1} {STATES[run.state]}
          </span>
          {run.tree && <code className="id">{run.tree.slice(0, 12)}</code>}
          {idle && (run.purpose === "edit" || run.purpose === "save") && run.tree && run.tree !== tree && (
            <Button look="quiet" icon={Undo2} disabled={rewind.pending} onClick={() => rewind.run(run.id)}>
              Rewind to here
            </Button>
          )}
          {idle && run === undoable && (
            <Button look="quiet" icon={Undo2} disabled={rewind.pending} onClick={() => rewind.run("undo")}>
              Undo
            </Button>
          )}
        </li>
      ))}
    </ol>
  );
}
