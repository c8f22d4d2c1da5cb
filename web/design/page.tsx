import { FailureNotice } from "../task/failure.tsx";
import { useSearchParams } from "../ui/search-params.ts";
import "./design.css";
import { Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { Conversation } from "../task/conversation.tsx";
import { RemoveDialog } from "../task/dialogs.tsx";
import { useRuntimeName } from "../task/facts.tsx";
import { useJournal } from "../transcript/journal.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, IconButton, Missing, PageHeader } from "../ui/controls.tsx";
import { Canvas } from "./canvas.tsx";
import { Outcome } from "./outcome.tsx";

export function DesignPage({ id }: { id: string }): ReactNode {
  const { data: design, error } = useGet("GET /designs/{design}", { design: id });
  const { data: task } = useGet("GET /tasks/{task}/detail", { task: id });
  const journal = useJournal(id);
  const nameOf = useRuntimeName();
  const [removing, setRemoving] = useState(false);
  const [params, setParams] = useSearchParams();
  const stop = useAction(() => call("POST /tasks/{task}/stop", { task: id }));
  const retry = useAction(() => call("POST /tasks/{task}/retry", { task: id }));
  useCommands("Design", [
    { label: "Ask for a change", keys: "f", run: () => document.getElementById("composer")?.focus() },
  ]);
  if (error) return <Missing title="Design" error={error} />;
  if (!design || !task) return null;
  const earlier = design.revisions.find(
    ({ number }) => number === Number(params.get("revision")) && number !== design.revision,
  );
  // A change is to what is on the canvas, and the canvas then follows it.
  const prepare = earlier && {
    placeholder: `Ask for a change to revision ${earlier.number}`,
    run: () =>
      call("POST /designs/{design}/restore", { design: id, revision: earlier.number }).then(() => setParams({})),
  };
  return (
    <>
      <PageHeader title={safeLine(design.title)}>
        <span className="muted">
          {safeLine(
            [nameOf(design.runtime), task.model, !task.run?.confined && "unconfined"].filter(Boolean).join(" · "),
          )}
        </span>
        <Outcome design={design} />
        {task.busy && (
          <Button pending={stop.pending} onClick={() => stop.run()}>
            Stop
          </Button>
        )}
        {(design.outcome === "failed" || design.outcome === "cancelled") && (
          <Button pending={retry.pending} onClick={() => retry.run()}>
            Retry
          </Button>
        )}
        {!task.busy && <IconButton label="Remove the design" icon={Trash2} onClick={() => setRemoving(true)} />}
      </PageHeader>
      <FailureNotice task={task} rows={journal.rows} />
      <div className="studio">
        <Conversation {...{ task, journal, prepare }} />
        <Canvas design={design} />
      </div>
      {removing && <RemoveDialog task={task} back="/designs" onClose={() => setRemoving(false)} />}
    </>
  );
}
