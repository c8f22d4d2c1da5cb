import "./batch.css";
import { Plus, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeProgress } from "../../src/model/batch.ts";
import { describeCost, safeLine } from "../../src/model/wording.ts";
import { may } from "../api/access.tsx";
import { useGet } from "../api/queries.ts";
import { folderName } from "../board/search.ts";
import { Empty, PageHeader } from "../ui/controls.tsx";
import { Refusal } from "../ui/status.tsx";
import { BatchStatus } from "./states.tsx";

/** A stop from elsewhere may change no task, and then nothing tells the board. */
const LOOK_MS = 30_000;

export function Batches(): ReactNode {
  const { data: batches, error } = useGet("GET /batches", {}, { refetchInterval: LOOK_MS });
  return (
    <>
      <PageHeader title="Batches">
        {may("work") && (
          <Link href="/batches/new" className="button" data-look="primary">
            <Plus /> New batch
          </Link>
        )}
      </PageHeader>
      <Refusal error={error} />
      {batches?.length === 0 ? (
        <Empty icon={Workflow} title="No batches yet">
          <p>A batch is a graph of tasks that Belay checks, has reviewed and delivers with nobody there.</p>
        </Empty>
      ) : (
        <div className="page">
          <ul className="batch-rows">
            {batches?.map((batch) => (
              <li key={batch.id}>
                <p className="batch-line">
                  <Link href={`/batches/${batch.id}`}>{safeLine(batch.title)}</Link>
                  <BatchStatus state={batch.state} />
                </p>
                <p className="muted">
                  {[
                    describeProgress(batch),
                    safeLine(folderName(batch.repository)),
                    new Date(batch.startedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
                    describeCost(batch.usage),
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                </p>
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
