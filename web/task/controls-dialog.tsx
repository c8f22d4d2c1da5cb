import type { ReactNode } from "react";
import type { ControlValue } from "../../src/model/control.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh, useGet } from "../api/queries.ts";
import { Button, SelectField, Tick } from "../ui/controls.tsx";
import { Modal } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";
import type { DialogProps } from "./dialogs.tsx";

export function ControlsDialog({ task, onClose }: DialogProps): ReactNode {
  const { data, error } = useGet("GET /tasks/{task}/controls", { task: task.id });
  const change = useAction(
    (id: string, value: ControlValue | null) =>
      call("PUT /tasks/{task}/controls", { task: task.id, id, value, revision: data?.revision ?? 0 }).finally(() =>
        refresh(task.id),
      ),
    "inline",
  );
  return (
    <Modal title="Model and controls" onClose={onClose}>
      <div className="stack">
        <p className="muted">
          {data?.controls.length === 0
            ? "This agent's session has shown no controls."
            : "A change takes effect with the next turn."}
        </p>
        {data?.controls.map((control) =>
          control.type === "boolean" ? (
            <Tick key={control.id} checked={control.value} onChange={(value) => change.run(control.id, value)}>
              {safeLine(control.label)}
            </Tick>
          ) : (
            <SelectField
              key={control.id}
              label={safeLine(control.label)}
              value={control.value ?? ""}
              onChange={(value) => change.run(control.id, value)}
              choices={[
                ...(control.choices.some(({ value }) => value === control.value)
                  ? []
                  : [{ value: control.value ?? "", label: control.value ?? "Not known", disabled: true }]),
                ...control.choices,
              ]}
            />
          ),
        )}
        <Refusal error={error ?? change.error} />
        <footer>
          {(["model", "effort"] as const).map(
            (id) =>
              task[id] && (
                <Button key={id} look="quiet" onClick={() => change.run(id, null)}>
                  Use the default {id}
                </Button>
              ),
          )}
          <Button onClick={onClose}>Done</Button>
        </footer>
      </div>
    </Modal>
  );
}
