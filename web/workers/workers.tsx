import "./workers.css";
import { Server } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Cluster, Worker } from "../../src/model/cluster.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { useRuntimeName } from "../task/facts.tsx";
import { Empty, PageHeader } from "../ui/controls.tsx";
import { Notice, Refusal, Sentence, Status, type Tone } from "../ui/status.tsx";

const LOOK_MS = 2000;
const LISTED_RUNS = 100;

const STATES: Record<Worker["state"], [Tone, string]> = {
  online: ["good", "Online"],
  draining: ["warn", "Draining"],
  offline: ["bad", "Offline"],
  revoked: ["stale", "Revoked"],
};

export function Workers(): ReactNode {
  const { data: cluster, error } = useGet("GET /cluster", {}, { refetchInterval: LOOK_MS });
  return (
    <>
      <PageHeader title="Workers" />
      <div className="page">
        <div className="stack">
          <Refusal error={error} />
          {cluster?.problem && <Notice tone="warn" {...cluster.problem} />}
          {cluster && <Machines {...cluster} />}
          {cluster?.queue[0] && <Queue {...cluster} />}
        </div>
      </div>
    </>
  );
}

function Machines({ workers }: Cluster): ReactNode {
  const nameOf = useRuntimeName();
  if (workers.length === 0)
    return (
      <Empty icon={Server} title="No worker has joined">
        <p>
          Run <code>belay worker token</code> here, then <code>belay worker</code> with that token on each machine.
        </p>
      </Empty>
    );
  return (
    <Listing columns={["Worker", "State", "Runtimes", "Runs", "Tasks"]}>
      {workers.map(({ id, name, state, runtimes, confines, running, concurrency, seenAt }) => (
        <tr key={id}>
          <th scope="row">{name}</th>
          <td>
            <Status tone={STATES[state][0]} title={`Last heard at ${new Date(seenAt).toLocaleString()}`}>
              {STATES[state][1]}
            </Status>
          </td>
          <td>
            {safeLine(runtimes.map(nameOf).join(", "))} {!confines && <span className="muted">· unconfined</span>}
          </td>
          <td>
            {running.length}&nbsp;of&nbsp;{concurrency}
          </td>
          <td>
            {running.map((task) => (
              <Link key={task} href={`/tasks/${task}`}>
                <code>{task}</code>{" "}
              </Link>
            ))}
          </td>
        </tr>
      ))}
    </Listing>
  );
}

function Queue({ queue }: Cluster): ReactNode {
  const nameOf = useRuntimeName();
  const shown = queue.length > LISTED_RUNS ? `, the first ${LISTED_RUNS} shown` : "";
  return (
    <Listing caption={`${queue.length} in the queue${shown}`} columns={["Task", "Runtime", "Why it waits"]}>
      {queue.slice(0, LISTED_RUNS).map(({ taskId, title, runtime, waiting }) => (
        <tr key={taskId}>
          <th scope="row">
            <Link href={`/tasks/${taskId}`}>{safeLine(title)}</Link>
          </th>
          <td>{safeLine(nameOf(runtime))}</td>
          <td>
            <Sentence text={waiting} />
          </td>
        </tr>
      ))}
    </Listing>
  );
}

function Listing({
  caption,
  columns,
  children,
}: {
  caption?: string;
  columns: string[];
  children: ReactNode;
}): ReactNode {
  return (
    <table className="listing">
      {caption && <caption>{caption}</caption>}
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
