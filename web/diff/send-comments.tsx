import { type ReactNode, useState } from "react";
import type { Comment } from "../../src/model/diff.ts";
import { count } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import type { DialogProps } from "../task/dialogs.tsx";
import { Field, Tick } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { toasts } from "../ui/toasts.tsx";
import { CommentView, refreshComments } from "./notes.tsx";

export function SendComments({ task, comments, onClose }: DialogProps & { comments: Comment[] }): ReactNode {
  const [prompt, setPrompt] = useState("");
  const [withFindings, setWithFindings] = useState(false);
  const findings = task.review?.stale === false ? task.review.findings.length : 0;
  const action = useAction(async () => {
    const message = {
      task: task.id,
      prompt,
      comments: comments.map(({ id }) => id),
      findings: withFindings ? ("all" as const) : undefined,
    };
    await call("POST /tasks/{task}/send", message).finally(() => refreshComments(task.id));
    toasts.add({ title: task.busy ? "Queued behind the run in progress." : "Sent to the agent." });
    onClose();
  }, "inline");
  return (
    <ActionModal
      title={`Send ${count(comments.length, "comment")} as one follow-up`}
      verb={task.busy ? "Queue" : "Send"}
      {...{ action, onClose }}
    >
      {comments.map((comment) => (
        <CommentView key={comment.id} task={task.id} comment={comment} astray />
      ))}
      <Field label="Anything else (optional)">
        {(id) => (
          <textarea id={id} data-first rows={2} value={prompt} onChange={({ target }) => setPrompt(target.value)} />
        )}
      </Field>
      {findings > 0 && (
        <Tick checked={withFindings} onChange={setWithFindings}>
          Send the review's {count(findings, "finding")} too
        </Tick>
      )}
    </ActionModal>
  );
}
