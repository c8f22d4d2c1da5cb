import { type ReactNode, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { BLANK, draftOf } from "../compose/draft.ts";
import { useCell } from "../ui/cell.ts";
import { Button } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";

const editOf = (task: string): ReturnType<typeof draftOf> => draftOf(`backlog ${task}`);

/** Stores an edit of the prompt, if there is one. Starting does so too, so that what starts is what is on screen. */
export async function saveEdit(task: string): Promise<void> {
  const { text } = editOf(task).get();
  if (text === "") return;
  await call("PUT /tasks/{task}/prompt", { task, prompt: text });
  await refresh(task);
  editOf(task).set(BLANK);
}

export function Backlog({ task, prompt }: { task: TaskDetail; prompt: string }): ReactNode {
  const edit = editOf(task.id);
  const { text } = useCell(edit);
  // An empty draft means no edit, so the stored prompt comes back once the emptied field is left.
  const [cleared, setCleared] = useState(false);
  const save = useAction(() => saveEdit(task.id), "inline");
  return (
    <div className="page">
      <Form className="stack" onSubmit={save.run}>
        <textarea
          aria-label="Prompt"
          rows={10}
          value={cleared ? "" : text || prompt}
          onChange={({ target }) => {
            setCleared(target.value === "");
            edit.set({ ...BLANK, text: target.value === prompt ? "" : target.value });
          }}
          onBlur={() => setCleared(false)}
        />
        <Refusal error={save.error} />
        <footer>
          <p className="muted">
            No agent has seen this yet.
            {task.target && !task.worktree && ` It will start from the newest commit of ${task.target}.`}
          </p>
          <Button type="submit" disabled={text === ""} pending={save.pending}>
            Save
          </Button>
        </footer>
      </Form>
    </div>
  );
}
