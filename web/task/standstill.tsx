import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { Problem } from "../../src/model/error.ts";
import { Notice } from "../ui/status.tsx";
import { TaskStep } from "./task-step.tsx";
import { WaitingStatus } from "./waiting.tsx";

/** Why Belay does not go on with the task. It stands above every view of it. */
export function Standstill({ task: { course, failure, waiting, busy } }: { task: TaskDetail }): ReactNode {
  const halt = course?.halt;
  // A failure has a notice of its own, with the output.
  if (halt && halt.message !== failure?.message)
    return (
      <section className="failure" aria-label="Needs you">
        <HaltNotice halt={{ ...halt, message: `Needs you. ${halt.message}` }} />
      </section>
    );
  // The conversation says what a queued run waits for.
  if (!waiting || (busy && busy !== "merge")) return null;
  return (
    <p className="failure">
      <WaitingStatus reason={waiting} />
    </p>
  );
}

export function HaltNotice({ halt: { message, hint, next } }: { halt: Problem }): ReactNode {
  return (
    <Notice tone="warn" {...{ message, hint }}>
      {next && <TaskStep step={next} />}
    </Notice>
  );
}
