import type { ReactNode } from "react";
import { useState } from "react";
import { Link } from "wouter";
import type { TaskDetail } from "../../src/model/board.ts";
import type { Finding } from "../../src/model/evidence.ts";
import { isGrave } from "../../src/model/evidence.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button, TextArea } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Status } from "../ui/status.tsx";
import type { DialogProps } from "./dialogs.tsx";

interface FindingProps {
  task: TaskDetail;
  finding: Finding;
  number: number;
  /** Whether it leads to its place in the diff. */
  linked?: boolean;
}

export function FindingView({ task, finding, number, linked }: FindingProps): ReactNode {
  const { severity, title, explanation, path, line, dismissed } = finding;
  const [dismissing, setDismissing] = useState(false);
  const send = useAction(() => call("POST /tasks/{task}/send", { task: task.id, findings: [number] }));
  const place = path && <code>{safeLine(`${path}${line ? `:${line}` : ""}`)}</code>;
  const isInDiff = task.changes.some((change) => change.path === path);
  return (
    <article className="note">
      <header>
        <Status tone={isGrave({ severity }) && !dismissed ? "bad" : "plain"}>{severity}</Status>
        <b>{safeLine(title)}</b>
        {!task.review?.stale && !task.busy && !dismissed && (
          <>
            <Button needs="decide" look="quiet" onClick={() => setDismissing(true)}>
              Dismiss…
            </Button>
            <Button needs="work" look="quiet" pending={send.pending} onClick={() => send.run()}>
              Send to the agent
            </Button>
          </>
        )}
      </header>
      <Markdown text={explanation} />
      {path && !linked && <span className="muted">The reviewer, on {line ? `line ${line}` : "this file"}</span>}
      {path &&
        linked &&
        (isInDiff ? (
          <Link href={`/tasks/${task.id}/changes?${new URLSearchParams({ file: path, line: String(line ?? "") })}`}>
            {place}
          </Link>
        ) : (
          <span className="muted">{place}, which the task has not changed</span>
        ))}
      {dismissed && <p className="lined muted">You dismissed this: {safe(dismissed)}</p>}
      {dismissing && <DismissDialog {...{ task, number, title }} onClose={() => setDismissing(false)} />}
    </article>
  );
}

function DismissDialog({ task, number, title, onClose }: DialogProps & { number: number; title: string }): ReactNode {
  const [reason, setReason] = useState("");
  const action = useAction(
    () => call("POST /tasks/{task}/dismiss", { task: task.id, number, reason }).then(onClose),
    "inline",
  );
  return (
    <ActionModal title="Dismiss this finding" verb="Dismiss" {...{ action, onClose }}>
      <p>{safeLine(title)}</p>
      <TextArea
        label="Why it need not be fixed, for the receipt and the pull request"
        data-first
        required
        value={reason}
        onChange={setReason}
      />
    </ActionModal>
  );
}
