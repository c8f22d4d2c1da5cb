import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import type { TaskDetail } from "../../src/model/board.ts";
import type { Step } from "../../src/model/step.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button } from "../ui/controls.tsx";
import { NextStep } from "../ui/next-step.tsx";
import { DeliverDialog } from "./deliver-dialog.tsx";
import { ReviewDialog } from "./dialogs.tsx";

const LABELS = { accept: "Accept…", merge: "Merge…", pr: "Pull request…", review: "Review…" };

/** A next step that is taken on the spot, also where it has to ask first. */
export function TaskStep({ step }: { step: Step }): ReactNode {
  const { operation, input } = step;
  return input.task && operation in LABELS && !input.follow ? (
    <DialogStep id={input.task} kind={operation as keyof typeof LABELS} />
  ) : (
    <NextStep key={JSON.stringify(step)} step={step} />
  );
}

function DialogStep({ id, kind }: { id: string; kind: keyof typeof LABELS }): ReactNode {
  const [path] = useLocation();
  const [task, setTask] = useState<TaskDetail>();
  const open = useAction(async () => setTask(await call("GET /tasks/{task}/detail", { task: id })));
  const onClose = (): void => setTask(undefined);
  const changes = `/tasks/${id}/changes`;
  return (
    <div className="next-step">
      {path !== changes && (
        <Link className="button" href={changes}>
          See the changes
        </Link>
      )}
      <Button needs="work" onClick={() => open.run()}>
        {LABELS[kind]}
      </Button>
      {task &&
        (kind === "review" ? <ReviewDialog {...{ task, onClose }} /> : <DeliverDialog {...{ kind, task, onClose }} />)}
    </div>
  );
}
