import type { ReactNode } from "react";
import { useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import { errorCode } from "../../src/model/error.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { BLANK, draftOf, encodeFiles } from "../compose/draft.ts";
import { PromptBox } from "../compose/prompt-box.tsx";
import { useCell } from "../ui/cell.ts";
import { MOD } from "../ui/commands.ts";
import { Button, Tick } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";

/** Refusals that a new conversation, with the same files, gets past. */
const SESSION_FAULTS = ["nothing-to-follow", "operation-unsupported", "session-lost"];

export interface ComposerProps {
  task: TaskDetail;
  /** For a design: what must be done before a message is sent, and what the box then says. */
  prepare?: { run(): Promise<unknown>; placeholder: string } | undefined;
}

export function Composer({ task: { id, busy, operations, branchName }, prepare }: ComposerProps): ReactNode {
  const draft = draftOf(id);
  const { text, files } = useCell(draft);
  const [plan, setPlan] = useState(false);
  const send = useAction(async (how: { steer?: boolean; newSession?: boolean }) => {
    await prepare?.run();
    await call("POST /tasks/{task}/send", {
      task: id,
      prompt: text,
      attachments: await encodeFiles(files),
      plan,
      ...how,
    });
    draft.set(BLANK);
    setPlan(false);
  }, "inline");
  const blank = text.trim() === "";
  return (
    <Form className="stack" onSubmit={() => send.run({})}>
      <Refusal error={send.error} />
      <PromptBox
        id="composer"
        label="Follow-up"
        draft={draft}
        scope={{ task: id }}
        rows={1}
        readOnly={send.pending}
        placeholder={prepare?.placeholder ?? (busy ? "Write a follow-up for after this run" : "Write a follow-up")}
      >
        {!blank && branchName && (
          <Tick checked={plan} onChange={setPlan}>
            Plan first
          </Tick>
        )}
        {SESSION_FAULTS.includes(errorCode(send.error) ?? "") && (
          <Button disabled={blank || send.pending} onClick={() => send.run({ newSession: true })}>
            Send in a new conversation
          </Button>
        )}
        {busy === "edit" && operations?.steer === "supported" && !plan && (
          <Button
            title="Add it to the turn in progress"
            disabled={blank || send.pending}
            onClick={() => send.run({ steer: true })}
          >
            Steer
          </Button>
        )}
        <Button type="submit" keys={`${MOD} ↵`} disabled={blank} pending={send.pending}>
          {busy ? "Queue" : "Send"}
        </Button>
      </PromptBox>
    </Form>
  );
}
