import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { TaskDetail } from "../../src/model/board.ts";
import { describeRemoval } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { type Agent, AgentPicker } from "../compose/agent-picker.tsx";
import { TextArea, Tick } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { toasts } from "../ui/toasts.tsx";

export interface DialogProps {
  task: TaskDetail;
  onClose(): void;
}

export function ReviewDialog({ task, onClose }: DialogProps): ReactNode {
  const [agent, setAgent] = useState<Agent>({ runtime: task.review?.runtime ?? task.runtime });
  const action = useAction(
    () => call("POST /tasks/{task}/review", { task: task.id, ...agent }).then(onClose),
    "inline",
  );
  return (
    <ActionModal title="Review the changes" verb="Start the review" {...{ action, onClose }}>
      <p className="muted">The reviewer gets the diff in a conversation of its own, and can change nothing.</p>
      <AgentPicker remote={task.remote} label="Reviewer" agent={agent} onChange={setAgent} />
    </ActionModal>
  );
}

export function ForkDialog({ task, onClose }: DialogProps): ReactNode {
  const [, navigate] = useLocation();
  const [agent, setAgent] = useState<Agent>({ runtime: task.runtime });
  const [prompt, setPrompt] = useState("");
  const [summary, setSummary] = useState(false);
  const unbranched = agent.runtime !== task.runtime || task.operations?.fork !== "supported";
  const action = useAction(async () => {
    const runtime = unbranched || summary ? agent.runtime : undefined;
    navigate(
      `/tasks/${(await call("POST /tasks/{task}/fork", { task: task.id, ...agent, runtime, prompt: prompt.trim() || undefined })).id}`,
    );
  }, "inline");
  return (
    <ActionModal title="Fork into a new task" verb="Fork" {...{ action, onClose }}>
      <TextArea label="Prompt (optional)" data-first rows={3} value={prompt} onChange={setPrompt} />
      <AgentPicker remote={task.remote} label="Runtime" agent={agent} onChange={setAgent} />
      <Tick checked={unbranched || summary} disabled={unbranched} onChange={setSummary}>
        Give it the files and a summary, in place of a branch of the conversation
      </Tick>
    </ActionModal>
  );
}

/** `back` is where the person goes afterwards. */
export function RemoveDialog({ task, onClose, back = "/" }: DialogProps & { back?: string }): ReactNode {
  const [, navigate] = useLocation();
  const action = useAction(async () => {
    const removal = await call("DELETE /tasks/{task}", { task: task.id });
    navigate(back);
    toasts.add({ title: describeRemoval(removal), timeout: removal.savedRef ? 0 : undefined });
  }, "inline");
  return (
    <ActionModal title={`Remove ${task.id}`} verb="Remove" danger {...{ action, onClose }}>
      <p>Its conversation and evidence go for good.{task.worktree && " Its files are saved under a Git ref first."}</p>
    </ActionModal>
  );
}
