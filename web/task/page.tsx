import { useQuery } from "@tanstack/react-query";
import { PreviewView } from "../preview/preview.tsx";
import { ConflictStatus, PURPOSES } from "./facts.tsx";
import { FailureNotice } from "./failure.tsx";
import { useMarkRead } from "./read.ts";
import "./task.css";
import { ShieldCheck, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Redirect, useLocation } from "wouter";
import type { TaskDetail } from "../../src/model/board.ts";
import { errorCode } from "../../src/model/error.ts";
import { count, describeConfinement, describeCost, describeTokens, safeLine } from "../../src/model/wording.ts";
import { isDevice } from "../api/access.tsx";
import { useGet } from "../api/queries.ts";
import { folderName } from "../board/search.ts";
import { useJournal } from "../transcript/journal.ts";
import { useCommands } from "../ui/commands.ts";
import { Missing, PageHeader } from "../ui/controls.tsx";
import { Lines, Refusal, Status } from "../ui/status.tsx";
import { TaskActions } from "./actions.tsx";
import { Conversation } from "./conversation.tsx";
import { Evidence } from "./evidence.tsx";
import { ChecksStatus, DeliveryStatus, ReviewStatus, useRuntimeName } from "./facts.tsx";
import { Race } from "./race.tsx";
import { Standstill } from "./standstill.tsx";

/** Files can change in an editor too, which nothing tells the board. */
const LOOK_MS = 5000;

export function TaskPage({ id, tab = "" }: { id: string; tab: string | undefined }): ReactNode {
  const { data: task, error } = useGet("GET /tasks/{task}/detail", { task: id }, { refetchInterval: LOOK_MS });
  const journal = useJournal(id);
  useMarkRead(id);
  // The diff's code is as large as all the rest. React's own lazy loading would hold it back for 300 ms more.
  const diff = useQuery({
    queryKey: ["code"],
    queryFn: () => import("../diff/changes.tsx"),
    enabled: tab === "changes",
    staleTime: "static",
  });
  if (error && (!task || errorCode(error) === "unknown-task")) return <Missing title="Task" error={error} />;
  if (!task) return null;
  if (task.id !== id) return <Redirect href={`/tasks/${task.id}/${tab}`} replace />;
  const views = new Map<string, ReactNode>(
    Object.entries({
      changes: diff.data ? <diff.data.Changes task={task} /> : <Refusal error={diff.error} />,
      evidence: <Evidence task={task} />,
      preview: <PreviewView task={task} />,
      race: <Race task={task} />,
    }),
  );
  return (
    <>
      <PageHeader title={safeLine(task.title)}>
        <TaskActions task={task} />
      </PageHeader>
      <Facts task={task} />
      <Tabs task={task} current={views.has(tab) ? tab : ""} />
      <Refusal error={error} />
      <Standstill task={task} />
      <FailureNotice task={task} rows={journal.rows} />
      {views.get(tab) ?? <Conversation {...{ task, journal }} />}
    </>
  );
}

function Facts({ task }: { task: TaskDetail }): ReactNode {
  const { id, parent, runtime, model, effort, repository, target, run, usage } = task;
  const facts = [
    [useRuntimeName()(runtime), model, effort].filter(Boolean).join(" "),
    run?.host && `on ${run.host}`,
    `${folderName(repository)}${target ? ` → ${target}` : ""}`,
    describeTokens(usage),
    describeCost(usage),
  ];
  return (
    <p className="task-facts">
      <code className="id">{id}</code>
      <span>{safeLine(facts.filter(Boolean).join(" · "))}</span>
      {task.batch && <Link href={`/batches/${task.batch}`}>in batch {task.batch}</Link>}
      {parent && <Link href={`/tasks/${parent}`}>from task {parent}</Link>}
      {run?.startedAt && (!task.remote || (run.host && run.state !== "starting")) && (
        <Status
          tone={run.confined ? "plain" : "warn"}
          icon={run.confined ? ShieldCheck : ShieldOff}
          title={
            run.confined
              ? "A probe proved its sandbox"
              : run.network
                ? "It can reach this machine's services"
                : "It has your rights, and can read this board's token"
          }
        >
          {describeConfinement(run)}
        </Status>
      )}
    </p>
  );
}

function Tabs({ task, current }: { task: TaskDetail; current: string }): ReactNode {
  const [, navigate] = useLocation();
  const tabs = [
    { name: "", label: "Conversation", keys: "g c" },
    { name: "changes", label: "Changes", keys: "g d" },
    { name: "evidence", label: "Evidence", keys: "g e" },
    // A preview is served to Belay's own machine alone.
    ...(task.worktree && !isDevice() ? [{ name: "preview", label: "Preview", keys: "g p" }] : []),
    ...(task.race ? [{ name: "race", label: "Race", keys: "g a" }] : []),
  ].map((tab) => ({ ...tab, href: `/tasks/${task.id}${tab.name && `/${tab.name}`}` }));
  useCommands(
    "Go to",
    tabs.map(({ label, keys, href }) => ({ label, keys, run: () => navigate(href) })),
  );
  return (
    <div className="tabs">
      <nav aria-label="Task">
        {tabs.map(({ name, label, href }) => (
          <Link key={name} href={href} aria-current={name === current ? "page" : undefined}>
            {label} {name === "changes" && task.changes.length > 0 && <Lines {...task.lines} />}
          </Link>
        ))}
      </nav>
      <p className="marks">
        {task.failure && <Status tone="bad">{PURPOSES[task.failure.purpose]} failed</Status>}
        <ConflictStatus task={task} />
        {task.concerns?.[0] && <Status tone="warn">{count(task.concerns.length, "concern")}</Status>}
        <ChecksStatus task={task} />
        <ReviewStatus task={task} />
        <DeliveryStatus task={task} />
      </p>
    </div>
  );
}
