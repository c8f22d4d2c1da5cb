import { Circle, CircleDot, CircleSlash, GitFork } from "lucide-react";
import type { ReactNode } from "react";
import { useEffect } from "react";
import { Link } from "wouter";
import type { PlanEntry } from "../../src/model/event.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useMay, WhyNot } from "../api/access.tsx";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { rescueDrafts } from "../compose/draft.ts";
import { RequestView } from "../inbox/request.tsx";
import type { useJournal } from "../transcript/journal.ts";
import { Transcript } from "../transcript/transcript.tsx";
import { useCell } from "../ui/cell.ts";
import { Empty } from "../ui/controls.tsx";
import { Output } from "../ui/output.tsx";
import { Notice, Status } from "../ui/status.tsx";
import { Backlog } from "./backlog.tsx";
import type { ComposerProps } from "./composer.tsx";
import { Composer } from "./composer.tsx";
import { SilentStatus } from "./silence.tsx";
import { Unsent } from "./unsent.tsx";
import { WaitingStatus } from "./waiting.tsx";

const PLAN_ICONS = { pending: Circle, running: CircleDot, completed: CircleSlash };

export function Conversation({
  task,
  journal,
  prepare,
}: ComposerProps & { journal: ReturnType<typeof useJournal> }): ReactNode {
  const { id, parent, run, runs, busy, messages, plan, warnings, phase } = task;
  const card = useCell(cards)?.find((each) => each.id === id);
  const request = useGet("GET /inbox", {}).data?.find((each) => card?.requests.includes(each.id));
  const mayWork = useMay()("work");
  const last = runs?.at(-1);
  const said = journal.rows?.findLast((row) => row.type === "text" && row.channel === "message");
  const present = [...messages.map((message) => message.id), ...(card?.requests ?? [])].join();
  useEffect(() => rescueDrafts(id, present.split(",")), [id, present]);

  if (!run && messages[0]) return <Backlog task={task} message={messages[0]} />;
  return (
    <div className="conversation">
      {parent && runs?.length === 0 && (
        <Empty icon={GitFork} title="Say what this fork should do">
          <p>
            It starts from the files of <Link href={`/tasks/${parent}`}>task {parent}</Link>, and goes its own way from
            there.
          </p>
        </Empty>
      )}
      <Transcript {...{ task, journal }} />
      <div className="dock measure stack">
        <p className="activity">
          {card?.busy &&
            !request &&
            (card.activity && card.silence ? (
              <SilentStatus silence={card.silence} activity={card.activity} />
            ) : card.activity ? (
              <Status tone="busy">{safeLine(card.activity)}</Status>
            ) : (
              <WaitingStatus reason={card.isPaused ? "Its batch is stopped." : (task.waiting ?? "Queued.")} />
            ))}
        </p>
        {card?.silence?.stderr && (
          <figure className="last-words">
            <figcaption className="muted">The agent last wrote to its standard error:</figcaption>
            <Output text={card.silence.stderr} />
          </figure>
        )}
        {((runs?.length === 1 && busy) || (task.worktree && !task.tree)) &&
          warnings.map((warning) => <Notice key={warning} tone="warn" message={warning} />)}
        {last?.purpose === "edit" && last.error && <Notice tone="bad" {...last.error} />}
        {plan.length > 0 && <Plan entries={plan} />}
        <Unsent task={task} />
        {request && (
          <RequestView
            key={request.id}
            request={request}
            lastSaid={said?.type === "text" ? said.text.trim() : undefined}
          />
        )}
        {phase !== "archived" && (mayWork ? <Composer {...{ task, prepare }} /> : !request && <WhyNot />)}
      </div>
    </div>
  );
}

/** Its steps are the agent's own claims, so a finished one is struck out and never ticked. */
function Plan({ entries }: { entries: PlanEntry[] }): ReactNode {
  const done = entries.filter(({ status }) => status === "completed").length;
  const current = entries.find(({ status }) => status === "running");
  return (
    <details className="plan">
      <summary className="clip">
        The agent's plan · {done} of {entries.length}
        {current && ` · ${safeLine(current.text)}`}
      </summary>
      <ol>
        {entries.map(({ text, status }, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a plan's steps have no ids.
          <li key={position} data-status={status}>
            <Status tone="plain" icon={PLAN_ICONS[status]} title={status}>
              {safeLine(text)}
            </Status>
          </li>
        ))}
      </ol>
    </details>
  );
}
