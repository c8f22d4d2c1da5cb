import { type ReactNode, useEffect, useState } from "react";
import type { Comment } from "../../src/model/diff.ts";
import { count } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import type { DialogProps } from "../task/dialogs.tsx";
import { TextArea, Tick } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { toasts } from "../ui/toasts.tsx";
import { CommentView, refreshComments } from "./notes.tsx";

export function SendComments({ task, comments, onClose }: DialogProps & { comments: Comment[] }): ReactNode {
  const [prompt, setPrompt] = useState("");
  const [withFindings, setWithFindings] = useState(false);
  const findings = task.review?.stale === false ? task.review.findings.filter(({ dismissed }) => !dismissed).length : 0;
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
  const isEmpty = comments.length === 0 && prompt === "" && !action.pending;
  useEffect(() => {
    if (isEmpty) onClose();
  }, [isEmpty, onClose]);
  return (
    <ActionModal
      title={comments.length > 0 ? `Send ${count(comments.length, "comment")} as one follow-up` : "Send a follow-up"}
      verb={task.busy ? "Queue" : "Send"}
      {...{ action, onClose }}
    >
      {comments.map((comment) => (
        <CommentView key={comment.id} task={task.id} comment={comment} astray />
      ))}
      <TextArea label="Anything else (optional)" data-first value={prompt} onChange={setPrompt} />
      {findings > 0 && (
        <Tick checked={withFindings} onChange={setWithFindings}>
          Send the review's {count(findings, "finding")} too
        </Tick>
      )}
    </ActionModal>
  );
}
