import {
  Brain,
  Check,
  ChevronRight,
  FilePen,
  FileText,
  Globe,
  Info,
  type LucideIcon,
  Paperclip,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { ToolKind } from "../../src/model/request.ts";
import { describeToolEnd } from "../../src/model/transcript/fold.ts";
import { capitalized, formatDuration, safe, safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { PURPOSES, STATES } from "../task/facts.tsx";
import { describeRun } from "../task/runs.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Exact, Output, ProposedDiff } from "../ui/output.tsx";
import { Refusal, Sentence, Status } from "../ui/status.tsx";
import type { Row, RowOf } from "./row-list.ts";

const LONG_PROMPT = 2000;
const OUTPUT_POLL_MS = 1000;
const CHANNEL_LABELS = { thought: "Thinking", stderr: "The agent's error output", stdout: "The agent's other output" };
const TOOL_ICONS: Partial<Record<ToolKind, LucideIcon>> = {
  read: FileText,
  edit: FilePen,
  move: FilePen,
  delete: Trash2,
  search: Search,
  execute: SquareTerminal,
  fetch: Globe,
  think: Brain,
};

/** Rows come and go as they scroll, so the transcript keeps what is open. */
interface Folding {
  open: boolean;
  onToggle(): void;
}

export function TranscriptRow({ task, row, ...folding }: Folding & { task: TaskDetail; row: Row }): ReactNode {
  const run = task.runs?.find(({ id }) => id === row.runId);
  const purpose = run?.purpose ?? "edit";
  const folded = (label: string, content: ReactNode, icon = FileText): ReactNode => (
    <Disclosure
      {...folding}
      summary={
        <Status tone="plain" icon={icon}>
          {label}
        </Status>
      }
    >
      {content}
    </Disclosure>
  );
  switch (row.type) {
    case "prompt":
      return purpose === "review" ? (
        folded("Belay asked for a review", <Exact text={row.text} />)
      ) : (
        <Prompt row={row} {...folding} />
      );
    case "text":
      if (row.channel !== "message")
        return folded(
          CHANNEL_LABELS[row.channel],
          <Output text={row.text} />,
          row.channel === "thought" ? Brain : FileText,
        );
      // A review is JSON, which the evidence shows in a form that can be read.
      return purpose === "review" ? (
        folded("The reviewer's reply", <Exact text={row.text} />)
      ) : (
        <Markdown text={(row.lead ?? "") + row.text} />
      );
    case "tool":
      return <Tool {...{ task, row }} {...folding} />;
    case "command":
      return <Command row={row} {...folding} />;
    case "remark": {
      const tone = row.tone === "claim" ? "plain" : row.tone;
      return (
        <p className="remark">
          <Status tone={tone} icon={tone === "plain" ? Info : undefined}>
            {row.tone === "claim" && "The agent notes: "}
            <Sentence text={[row.text, row.hint ?? []].flat().map(capitalized).join(" ")} />
          </Status>
        </p>
      );
    }
    case "end": {
      const { state, error } = row.outcome;
      return (
        <div className="run-end">
          <p>
            {run?.purpose === "rewind"
              ? describeRun(run, task.runs ?? [])
              : `${run?.plan ? "Plan" : PURPOSES[purpose]} ${STATES[state]}`}{" "}
            ·{" "}
            <time dateTime={row.at}>
              {new Date(row.at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
            </time>
          </p>
          {error && row.runId !== task.runs?.at(-1)?.id && (
            <Status tone="bad">
              <Sentence text={error.message} />
            </Status>
          )}
        </div>
      );
    }
  }
}

function Disclosure({
  summary,
  open,
  onToggle,
  children,
}: Folding & { summary: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <button type="button" className="disclosure" aria-expanded={open} onClick={onToggle}>
        {summary}
        <ChevronRight className="chevron" />
      </button>
      {open && <div className="disclosed stack">{children}</div>}
    </>
  );
}

function Prompt({
  row: { text, attachments, steered, byBelay },
  open,
  onToggle,
}: Folding & { row: RowOf<"prompt"> }): ReactNode {
  const long = text.length > LONG_PROMPT;
  return (
    <div className="prompt">
      <b>{byBelay ? "Belay" : steered ? "You, during the turn" : "You"}</b>
      <p className="lined">{safe(long && !open ? `${text.slice(0, LONG_PROMPT).toWellFormed()}…` : text.trim())}</p>
      {long && (
        <button type="button" className="link" onClick={onToggle}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
      {attachments.length > 0 && (
        <Status tone="plain" icon={Paperclip}>
          {safeLine(attachments.join(", "))}
        </Status>
      )}
    </div>
  );
}

function Tool({ task, row, ...folding }: Folding & { task: TaskDetail; row: RowOf<"tool"> }): ReactNode {
  const { title, toolKind, status, toolCallId, input } = row.call;
  const live = (status === "pending" || status === "running") && !row.ended;
  const { data, error } = useGet(
    "GET /tasks/{task}/tool-call",
    { task: task.id, run: row.runId, id: toolCallId },
    {
      enabled: folding.open,
      version: live,
      refetchInterval: live && OUTPUT_POLL_MS,
      placeholderData: (earlier) => earlier,
    },
  );
  const summary = (
    <>
      <Status tone={live ? "busy" : "plain"} icon={live ? undefined : (TOOL_ICONS[toolKind] ?? Wrench)}>
        {safeLine(title.replaceAll(`${task.worktree}/`, ""))}
      </Status>
      {describeToolEnd(row) && <em>{describeToolEnd(row)}</em>}
    </>
  );
  return (
    <Disclosure {...folding} summary={summary}>
      {input !== undefined && <Exact text={typeof input === "string" ? input : JSON.stringify(input, null, 2)} />}
      <Refusal error={error} />
      {data?.diffs.map((diff) => (
        <ProposedDiff key={diff.path} diff={diff} worktree={task.worktree} />
      ))}
      {data && (data.output || data.diffs.length === 0) && <Output text={data.output} />}
    </Disclosure>
  );
}

/** It tells what happened then. Whether that still holds is for the evidence to say, so a pass here is not green. */
function Command({ row: { label, output, result }, ...folding }: Folding & { row: RowOf<"command"> }): ReactNode {
  const summary = (
    <>
      <b className="by-belay">Belay</b>
      <Status
        tone={result ? (result.failure ? "bad" : "plain") : "busy"}
        icon={result && !result.failure ? Check : undefined}
      >
        {safeLine(capitalized(label))} {result && (result.failure ?? "passed")}
      </Status>
      {result && result.durationMs > 0 && <span>{formatDuration(result.durationMs)}</span>}
    </>
  );
  return (
    <Disclosure {...folding} summary={summary}>
      <Output text={output} />
    </Disclosure>
  );
}
