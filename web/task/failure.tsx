import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import { safeLine } from "../../src/model/wording.ts";
import type { Row } from "../transcript/row-list.ts";
import { Output } from "../ui/output.tsx";
import { Notice } from "../ui/status.tsx";
import { PURPOSES } from "./facts.tsx";

/** Why the last merge, push, review or other run besides a turn failed. It stands above every view of the task. */
export function FailureNotice({
  task: { failure },
  rows = [],
}: {
  task: TaskDetail;
  rows: Row[] | undefined;
}): ReactNode {
  if (!failure) return null;
  const failed = rows.findLast((row) => row.runId === failure.runId && row.type === "command" && row.result?.failure);
  return (
    <div className="failure" role="alert">
      <Notice tone="bad" {...failure} message={`${PURPOSES[failure.purpose]} failed. ${failure.message}`}>
        {failed?.type === "command" && (
          <details>
            <summary>The output of {safeLine(failed.label)}</summary>
            <Output text={failed.output} />
          </details>
        )}
      </Notice>
    </div>
  );
}
