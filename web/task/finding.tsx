import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TaskDetail } from "../../src/model/board.ts";
import type { Finding } from "../../src/model/evidence.ts";
import { isGrave } from "../../src/model/evidence.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button } from "../ui/controls.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Status } from "../ui/status.tsx";

interface FindingProps {
  task: TaskDetail;
  finding: Finding;
  number: number;
  /** Whether it leads to its place in the diff. */
  linked?: boolean;
}

export function FindingView({ task, finding, number, linked }: FindingProps): ReactNode {
  const { severity, title, explanation, path, line } = finding;
  const send = useAction(() => call("POST /tasks/{task}/send", { task: task.id, findings: [number] }));
  const place = path && safeLine(`${path}${line ? `:${line}` : ""}`);
  return (
    <article className="note">
      <header>
        <Status tone={isGrave({ severity }) ? "bad" : "plain"}>{severity}</Status>
        <b>{safeLine(title)}</b>
        {!task.review?.stale && !task.busy && (
          <Button look="quiet" pending={send.pending} onClick={() => send.run()}>
            Send to the agent
          </Button>
        )}
      </header>
      <Markdown text={explanation} />
      {path &&
        (linked ? (
          <Link href={`/tasks/${task.id}/changes?${new URLSearchParams({ file: path, line: String(line ?? "") })}`}>
            <code>{place}</code>
          </Link>
        ) : (
          <span className="muted">The reviewer, on {line ? `line ${line}` : "this file"}</span>
        ))}
    </article>
  );
}
