import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { IconButton } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { Exact } from "../ui/output.tsx";
import { toasts } from "../ui/toasts.tsx";
import type { DialogProps } from "./dialogs.tsx";
import { useRuntimeName } from "./facts.tsx";

/** The ways to work on a task by hand. */
export function StepInDialog({ task: { id, worktree, resume, runtime }, onClose }: DialogProps): ReactNode {
  const open = useAction(() => call("POST /tasks/{task}/open", { task: id }).then(onClose), "inline");
  const name = useRuntimeName()(runtime);
  return (
    <ActionModal title="Step in" verb="Open in your editor" action={open} onClose={onClose}>
      <Copyable label="Its files" text={worktree ?? ""} />
      <Copyable label="A shell in its sandbox" text={`belay shell ${id}`} />
      {resume && <Copyable label={`The conversation in ${name} itself, outside the sandbox`} text={resume} />}
    </ActionModal>
  );
}

function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  const copy = useAction(() => navigator.clipboard.writeText(text).then(() => toasts.add({ title: "Copied." })));
  return (
    <figure className="copyable">
      <figcaption className="muted">{label}</figcaption>
      <Exact text={text} />
      <IconButton label={`Copy: ${label}`} icon={Copy} onClick={() => copy.run()} />
    </figure>
  );
}
