import { Clock, Paperclip, Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail, UnsentMessage } from "../../src/model/board.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { BLANK, clearIfStill, draftAbout, usingUp } from "../compose/draft.ts";
import { useCell } from "../ui/cell.ts";
import { MOD } from "../ui/commands.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal, Status } from "../ui/status.tsx";

/** The messages that no agent has had. Each stays until it is sent or removed. */
export function Unsent({ task: { id, busy, messages } }: { task: TaskDetail }): ReactNode {
  const send = useAction(() => sendUnsent(id, messages));
  if (messages.length === 0) return null;
  return (
    <ul aria-label="Not sent yet" className="unsent">
      {messages.map((message) => (
        <Message key={message.id} task={id} message={message} />
      ))}
      {!busy && (
        <li>
          <Button needs="work" pending={send.pending} onClick={() => send.run()}>
            {messages.length > 1 ? "Send these" : "Send this"}
          </Button>
        </li>
      )}
    </ul>
  );
}

function Message({
  task,
  message: { id: run, prompt, attachments, plan, isQueued },
}: {
  task: string;
  message: UnsentMessage;
}): ReactNode {
  const draft = draftAbout(task, run);
  const written = useCell(draft);
  const save = useAction(() => saveMessage(task, run), "inline");
  const remove = useAction(() => usingUp(draft, () => call("DELETE /tasks/{task}/unsent/{run}", { task, run })));
  return (
    <li className="note">
      <header>
        <Status tone="waiting" icon={Clock}>
          {isQueued ? "Queued" : "Held back"}
          {plan && ", to plan first"}
        </Status>
        <IconButton
          needs="work"
          label="Edit the message"
          icon={Pencil}
          disabled={written !== BLANK}
          onClick={() => draft.set({ ...BLANK, text: prompt })}
        />
        <IconButton
          needs="annotate"
          label="Remove the message"
          icon={Trash2}
          pending={remove.pending}
          onClick={() => remove.run()}
        />
      </header>
      {written === BLANK ? (
        <p className="lined">{safe(prompt)}</p>
      ) : (
        <Form className="stack" onSubmit={save.run}>
          <textarea
            aria-label="Message"
            value={written.text}
            onChange={({ target }) => draft.set({ ...BLANK, text: target.value })}
          />
          <Refusal error={save.error} />
          <footer>
            <Button look="quiet" onClick={() => draft.set(BLANK)}>
              Cancel
            </Button>
            <Button type="submit" keys={`${MOD} ↵`} disabled={written.text.trim() === ""} pending={save.pending}>
              Save
            </Button>
          </footer>
        </Form>
      )}
      {attachments.length > 0 && (
        <Status tone="plain" icon={Paperclip}>
          {safeLine(attachments.map(({ name }) => name).join(", "))}
        </Status>
      )}
    </li>
  );
}

/** With the edits that are open, so that what is sent is what is on screen. */
export async function sendUnsent(task: string, messages: UnsentMessage[]): Promise<void> {
  for (const { id } of messages) await saveMessage(task, id);
  await call("POST /tasks/{task}/send", { task, unsent: true });
}

async function saveMessage(task: string, run: string): Promise<void> {
  const draft = draftAbout(task, run);
  const written = draft.get();
  if (written === BLANK) return;
  await call("PUT /tasks/{task}/unsent/{run}", { task, run, prompt: written.text });
  await refresh(task);
  clearIfStill(draft, written);
}
