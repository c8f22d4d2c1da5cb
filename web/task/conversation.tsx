import { Circle, CircleDot, CircleSlash, Clock } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { PlanEntry } from "../../src/model/event.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { RequestView } from "../inbox/request.tsx";
import type { useJournal } from "../transcript/journal.ts";
import { Transcript } from "../transcript/transcript.tsx";
import { useCell } from "../ui/cell.ts";
import { Button } from "../ui/controls.tsx";
import { Output } from "../ui/output.tsx";
import { Notice, Sentence, Status } from "../ui/status.tsx";
import { Backlog } from "./backlog.tsx";
import { Composer } from "./composer.tsx";
import { SilentStatus } from "./silence.tsx";

const PLAN_ICONS = { pending: Circle, running: CircleDot, completed: CircleSlash };

export function Conversation({
  task,
  journal,
}: {
  task: TaskDetail;
  journal: ReturnType<typeof useJournal>;
}): ReactNode {
  const { id, run, runs, busy, unsent, plan, warnings, phase } = task;
  const card = useCell(cards)?.find((each) => each.id === id);
  const request = useGet("GET /inbox", {}).data?.find((each) => card?.requests.includes(each.id));
  const failure = runs?.at(-1)?.error;
  if (!run && unsent[0] !== undefined) return <Backlog task={task} prompt={unsent[0]} />;
  return (
    <div className="conversation">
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
              <Status tone="waiting">
                <Sentence text={task.waiting ?? "Queued."} />
              </Status>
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
        {failure && <Notice tone="bad" {...failure} />}
        {plan.length > 0 && <Plan entries={plan} />}
        {unsent.length > 0 && (
          <ul aria-label="Not sent yet" className="unsent">
            {unsent.map((prompt, position) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: two messages may be alike.
              <li key={position}>
                <Status tone="waiting" icon={Clock}>
                  {busy ? "Queued" : "Held back"}: {safeLine(prompt.slice(0, 300))}
                </Status>
              </li>
            ))}
            {!busy && <HeldBack id={id} />}
          </ul>
        )}
        {request && <RequestView key={request.id} request={request} />}
        {phase !== "archived" && <Composer task={task} />}
      </div>
    </div>
  );
}

function HeldBack({ id }: { id: string }): ReactNode {
  const send = useAction(() => call("POST /tasks/{task}/send", { task: id, prompt: "", unsent: true }));
  const drop = useAction(() => call("POST /tasks/{task}/set", { task: id, dropUnsent: true }));
  return (
    <li>
      <Button look="quiet" disabled={send.pending} onClick={() => send.run()}>
        Send these
      </Button>
      <Button look="quiet" disabled={drop.pending} onClick={() => drop.run()}>
        Drop these
      </Button>
    </li>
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
