import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useMemo, useState } from "react";
import type { TaskDetail, UnsentMessage } from "../../src/model/board.ts";
import { count, safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { BLANK, draftOf, encodeFiles } from "../compose/draft.ts";
import { PRESET_CHOICES } from "../compose/presets.ts";
import { PromptBox } from "../compose/prompt-box.tsx";
import { useCell } from "../ui/cell.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";
import { SettingsDialog } from "./settings-dialog.tsx";

const editOf = (task: string): ReturnType<typeof draftOf> => draftOf(`backlog ${task}`);

/** Stores an edit of the prompt, if there is one. Starting does so too, so that what starts is what is on screen. */
export async function saveEdit(task: string): Promise<void> {
  const edit = editOf(task).get();
  if (edit === BLANK) return;
  await call("PUT /tasks/{task}/prompt", { task, prompt: edit.text, attachments: await encodeFiles(edit.files) });
  await refresh(task);
  const now = editOf(task).get();
  const files = now.files.filter((file) => !edit.files.includes(file));
  editOf(task).set(now.text === edit.text && files.length === 0 ? BLANK : { ...now, files });
}

export function Backlog({ task, message }: { task: TaskDetail; message: UnsentMessage }): ReactNode {
  const edit = editOf(task.id);
  const isEdited = useCell(edit) !== BLANK;
  // Until something is changed, the box shows what is stored.
  const draft = useMemo(() => {
    const stored = { ...BLANK, text: message.prompt };
    return { ...edit, get: () => (edit.get() === BLANK ? stored : edit.get()) };
  }, [edit, message.prompt]);
  const [changing, setChanging] = useState(false);
  const save = useAction(() => saveEdit(task.id), "inline");
  const detach = useAction((digest: string) =>
    call("PUT /tasks/{task}/prompt", { task: task.id, detach: [digest] }).then(() => refresh(task.id)),
  );
  const { fix, tokens, cost } = task.limits;
  const limits = [
    fix && `failed checks go back ${count(fix, "time")}`,
    tokens && `${count(tokens, "token")} a run`,
    cost && `a cost of ${cost} a run`,
  ].filter(Boolean);
  const facts = [
    ["Branch", task.branchName ?? ""],
    ["Approvals", PRESET_CHOICES.find(({ value }) => value === task.approvals)?.label ?? ""],
    ["Checks", task.commands.map(({ command }) => command).join(" · ") || "None"],
    ["Sandbox", task.isSandboxed ? "On" : "Off"],
    ...(limits.length > 0 ? [["Limits", limits.join(" · ")]] : []),
    ...(message.plan ? [["Plan", "The agent proposes one first"]] : []),
  ];
  return (
    <div className="page">
      <div className="stack">
        <Form className="stack new-task" onSubmit={save.run}>
          <PromptBox label="Prompt" draft={draft} scope={{ task: task.id }} rows={10}>
            <Button needs="work" type="submit" disabled={!isEdited} pending={save.pending}>
              Save
            </Button>
          </PromptBox>
          <Refusal error={save.error} />
        </Form>
        {message.attachments.length > 0 && (
          <ul className="attached" aria-label="Saved attachments">
            {message.attachments.map(({ name, sha256 }) => (
              <li key={sha256 + name}>
                <span className="clip">{safeLine(name)}</span>
                <IconButton needs="work" label={`Remove ${name}`} icon={X} onClick={() => detach.run(sha256)} />
              </li>
            ))}
          </ul>
        )}
        <dl className="facts">
          {facts.map(([label, value = ""]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{safeLine(value)}</dd>
            </div>
          ))}
        </dl>
        <footer>
          <p className="muted">
            No agent has seen this yet.
            {task.target && !task.worktree && ` It will start from the newest commit of ${task.target}.`}
          </p>
          <Button needs="work" onClick={() => setChanging(true)}>
            Settings…
          </Button>
        </footer>
      </div>
      {changing && <SettingsDialog task={task} onClose={() => setChanging(false)} />}
    </div>
  );
}
