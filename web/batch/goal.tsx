import { Sparkles } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { BatchDraft } from "../../src/model/batch.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import type { Agent } from "../compose/agent-picker.tsx";
import { type Draft, encodeFiles } from "../compose/draft.ts";
import { PromptBox } from "../compose/prompt-box.tsx";
import { type Cell, useCell } from "../ui/cell.ts";
import { Button } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";

interface Props {
  draft: Cell<Draft>;
  repository: string;
  agent: Agent;
  onSplit(draft: BatchDraft): void;
}

/** A form of its own, so that sending the goal never starts the batch. */
export function Goal({ draft, repository, agent, onSplit }: Props): ReactNode {
  const { text, files } = useCell(draft);
  const running = useRef<AbortController>(null);
  const isReady = text.trim() !== "" && agent.runtime !== "";
  const split = useAction(async () => {
    running.current = new AbortController();
    const { signal } = running.current;
    try {
      const input = { ...agent, repository, prompt: text, attachments: await encodeFiles(files) };
      onSplit(await call("POST /splits", input, signal));
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }, "inline");
  return (
    <Form className="stack" onSubmit={() => isReady && split.run()}>
      <PromptBox
        label="Goal"
        draft={draft}
        placeholder="Describe a goal. An agent reads the repository, and drafts tasks for you to edit."
        autoFocus
        readOnly={split.pending}
      >
        {split.pending && (
          <Button look="quiet" onClick={() => running.current?.abort()}>
            Cancel
          </Button>
        )}
        <Button type="submit" icon={Sparkles} disabled={!isReady} pending={split.pending}>
          Split into tasks
        </Button>
      </PromptBox>
      <Refusal error={split.error} />
    </Form>
  );
}
