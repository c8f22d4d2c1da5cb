import type { ReactNode } from "react";
import { useState } from "react";
import type { ApprovalPreset } from "../../src/model/task.ts";
import { may } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { PRESET_CHOICES } from "../compose/presets.ts";
import { SelectField, TextArea, TextField } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import type { DialogProps } from "./dialogs.tsx";

export function SettingsDialog({ task, onClose }: DialogProps): ReactNode {
  const [before] = useState({
    title: task.title,
    branch: task.branchName ?? "",
    approvals: task.approvals as string,
    checks: task.ownChecks.join("\n"),
  });
  const [now, setNow] = useState(before);
  const field = (name: keyof typeof now) => ({
    value: now[name],
    onChange: (value: string) => setNow({ ...now, [name]: value }),
  });
  const changed = (name: keyof typeof now): string | undefined =>
    now[name] === before[name] ? undefined : now[name].trim();
  const action = useAction(async () => {
    const change = {
      title: changed("title"),
      branch: changed("branch"),
      approvals: changed("approvals") as ApprovalPreset | undefined,
      checks: changed("checks")
        ?.split("\n")
        .filter((line) => line.trim() !== ""),
    };
    if (Object.values(change).some((value) => value !== undefined))
      await call("POST /tasks/{task}/set", { task: task.id, ...change });
    await refresh(task.id);
    onClose();
  }, "inline");
  return (
    <ActionModal title="Settings of this task" verb="Save" {...{ action, onClose }}>
      <TextField label="Title" data-first required {...field("title")} />
      <TextField
        label="Branch"
        required
        disabled={task.busy !== null || Boolean(task.delivery?.remote)}
        {...field("branch")}
      />
      <SelectField label="Approvals, from the next run on" choices={PRESET_CHOICES} {...field("approvals")} />
      {may("widen") && (
        <TextArea label="Checks besides the repository's, one on each line" spellCheck={false} {...field("checks")} />
      )}
    </ActionModal>
  );
}
