import { Sparkles } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { RecipeDraft } from "../../src/model/preview.ts";
import { safe } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { BLANK, draftOf } from "../compose/draft.ts";
import { useRuntimeName } from "../task/facts.tsx";
import { useCell } from "../ui/cell.ts";
import { Button } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Notice, Refusal } from "../ui/status.tsx";

const EXAMPLE =
  "jobs:\n  install: npm ci\nservices:\n  web:\n    run: npm run dev -- --host 127.0.0.1 --port $PORT\n    needs: [install]";

/** For a repository that has no recipe yet. */
export function RecipeEditor({ task }: { task: TaskDetail }): ReactNode {
  const yaml = draftOf(`recipe ${task.repository}`);
  const { text } = useCell(yaml);
  const [drafted, setDrafted] = useState<RecipeDraft>();
  const draft = useAction(async () => {
    const proposed = await call("POST /tasks/{task}/recipe-draft", { task: task.id });
    yaml.set({ ...BLANK, text: proposed.yaml });
    setDrafted(proposed);
  }, "inline");
  const save = useAction(async () => {
    await call("PUT /tasks/{task}/recipe", { task: task.id, yaml: text });
    await refresh(task.id);
    yaml.set(BLANK);
  }, "inline");
  return (
    <Form className="stack" onSubmit={save.run}>
      <h2>Say how to run this application</h2>
      <p className="muted">
        The recipe is saved as <code>.belay/preview.yaml</code> in your checkout, and serves all its tasks. Nothing runs
        until you approve it.
      </p>
      <textarea
        className="yaml"
        aria-label="Recipe"
        placeholder={EXAMPLE}
        spellCheck={false}
        readOnly={draft.pending}
        value={text}
        onChange={({ target }) => yaml.set({ ...BLANK, text: target.value })}
      />
      {drafted?.notes && <p className="lined muted">The agent notes: {safe(drafted.notes)}</p>}
      {drafted?.problem && text === drafted.yaml && !save.error && (
        <Notice tone="warn" message={drafted.problem.message} />
      )}
      <Refusal error={save.error ?? draft.error} />
      <footer>
        <Button
          icon={Sparkles}
          title="It reads a copy of the files that holds no secrets"
          disabled={text.trim() !== ""}
          pending={draft.pending}
          onClick={() => draft.run()}
        >
          Have {useRuntimeName()(task.runtime)} draft it
        </Button>
        <Button type="submit" look="primary" disabled={text.trim() === ""} pending={save.pending}>
          Save the recipe
        </Button>
      </footer>
    </Form>
  );
}
