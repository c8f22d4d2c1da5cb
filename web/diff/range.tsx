import type { ReactNode } from "react";
import { useEffect, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { DiffChoice } from "../../src/model/diff.ts";
import { isEditing } from "../../src/model/task.ts";
import { may } from "../api/access.tsx";
import { call } from "../api/client.ts";
import { visible } from "../shell/watch.ts";
import { nameOfRun } from "../task/runs.tsx";
import { useCell } from "../ui/cell.ts";
import { Select } from "../ui/controls.tsx";

/** Which of the task's changes are shown: all, those of one turn, or those since the person last had the diff on screen. */
export function useRange({ id, runs = [], tree, diffedRun, worktree }: TaskDetail): {
  choice: DiffChoice;
  picker: ReactNode;
} {
  // As it was on arrival, since looking moves it.
  const [lookedAt] = useState(diffedRun);
  const [range, setRange] = useState("");
  const latest = runs.findLast((run) => run.tree)?.id;
  const isSeen = useCell(visible);
  useEffect(() => {
    // If that fails, the next visit shows more as new.
    if (latest && isSeen && may("annotate"))
      call("PUT /tasks/{task}/read", { task: id, run: latest, diff: true }).catch(() => {});
  }, [id, latest, isSeen]);
  const turns = runs.filter((run) => isEditing(run) && run.tree);
  const hasNews = runs.some((run) => run.id === lookedAt && run.tree !== tree);
  const choices = [
    { value: "", label: "All changes" },
    ...(hasNews || range === "since" ? [{ value: "since", label: "Since you last looked" }] : []),
    ...(turns.length > 1 ? turns.toReversed().map((run) => ({ value: run.id, label: nameOfRun(run, runs) })) : []),
  ];
  return {
    choice: range === "since" ? { since: lookedAt ?? undefined } : { run: range || undefined },
    picker: worktree && choices.length > 1 && (
      <Select aria-label="Changes to show" value={range} onChange={setRange} choices={choices} />
    ),
  };
}
