import type { ReactNode } from "react";
import { Link } from "wouter";
import { capitalized, safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { Status } from "../ui/status.tsx";
import { Part } from "./members.tsx";

/** All of a repository's merges, since a batch also waits for those that are not its own. */
export function MergeQueue({ repository }: { repository: string }): ReactNode {
  const merges = (useGet("GET /merges", {}).data ?? []).filter((merge) => merge.repository === repository);
  return (
    <Part title="Merge queue" total={merges.length}>
      <ol className="batch-rows">
        {merges.map(({ taskId, title, branch, state }) => (
          <li key={taskId}>
            <p className="batch-line">
              <Link href={`/tasks/${taskId}`}>{safeLine(title)}</Link>
              <Status tone={state === "waiting" ? "waiting" : "busy"}>
                {capitalized(state)}, for {safeLine(branch)}
              </Status>
            </p>
          </li>
        ))}
      </ol>
    </Part>
  );
}
