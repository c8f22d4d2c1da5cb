import { Sparkles } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import { toError } from "../../src/model/error.ts";
import type { RecipeDraft } from "../../src/model/preview.ts";
import { safe } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import type { Draft } from "../compose/draft.ts";
import { BLANK, clearIfStill, draftOf } from "../compose/draft.ts";
import { useRuntimeName } from "../task/facts.tsx";
import type { Cell } from "../ui/cell.ts";
import { cellsOf, useCell } from "../ui/cell.ts";
import { Button } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Exact } from "../ui/output.tsx";
import { Refusal } from "../ui/status.tsx";

const EXAMPLE =
  "jobs:\n  install: npm ci\nservices:\n  web:\n    run: npm run dev -- --host 127.0.0.1 --port $PORT\n    needs: [install]";

interface Drafting {
  /** Set while the agent is at work. */
  running?: AbortController;
  /** What it came back with, for as long as that has not been put into the field. */
  offered?: RecipeDraft;
  notes?: string;
  /** The newest outcome, of a draft or of a save. */
  error?: unknown;
}

/** By repository, so that a draft goes on while the person looks elsewhere. */
const draftingIn = cellsOf<Drafting>({});

export function yamlOf({ repository }: TaskDetail): Cell<Draft> {
  return draftOf(`recipe ${repository}`);
}

async function draftRecipe(task: TaskDetail): Promise<void> {
  const drafting = draftingIn(task.repository);
  const running = new AbortController();
  drafting.set({ running });
  try {
    const offered = await call("POST /tasks/{task}/recipe-draft", { task: task.id, again: true }, running.signal);
    if (yamlOf(task).get().text.trim() === "") takeDraft(task, offered);
    else drafting.set({ offered });
  } catch (error) {
    drafting.set(running.signal.aborted ? {} : { error });
  }
}

function takeDraft(task: TaskDetail, { yaml, notes, problem }: RecipeDraft): void {
  yamlOf(task).set({ ...BLANK, text: yaml });
  draftingIn(task.repository).set({ notes, error: problem && toError(problem) });
}

interface EditorProps {
  task: TaskDetail;
  /** The text of the recipe that is there, if any. */
  replaces: string | undefined;
  onClose(): void;
}

export function RecipeEditor({ task, replaces, onClose }: EditorProps): ReactNode {
  const yaml = yamlOf(task);
  const written = useCell(yaml);
  const drafting = draftingIn(task.repository);
  const { running, offered, notes, error } = useCell(drafting);
  const name = useRuntimeName()(task.runtime);
  const save = useAction(async () => {
    try {
      await call("PUT /tasks/{task}/recipe", { task: task.id, yaml: written.text, replaces });
    } catch (refusal) {
      return drafting.set({ ...drafting.get(), error: refusal });
    }
    await refresh(task.id);
    drafting.get().running?.abort();
    drafting.set({});
    clearIfStill(yaml, written);
    onClose();
  });
  const discard = (): void => {
    running?.abort();
    yaml.set(BLANK);
    drafting.set({});
    onClose();
  };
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
        value={written.text}
        onChange={({ target }) => yaml.set({ ...BLANK, text: target.value })}
      />
      {notes && <p className="lined muted">The agent notes: {safe(notes)}</p>}
      {offered && (
        <figure className="stack">
          <figcaption className="muted">{name} has drafted this:</figcaption>
          <Exact text={offered.yaml} />
          <footer>
            <Button onClick={() => takeDraft(task, offered)}>Use it in place of mine</Button>
          </footer>
        </figure>
      )}
      <Refusal error={error} />
      <footer>
        {replaces !== undefined && (
          <Button look="quiet" onClick={discard}>
            Discard the changes
          </Button>
        )}
        {running && (
          <Button look="quiet" onClick={() => running.abort()}>
            Cancel the draft
          </Button>
        )}
        <Button
          icon={Sparkles}
          title="It reads a copy of the files that holds no secrets"
          pending={Boolean(running)}
          onClick={() => draftRecipe(task)}
        >
          {running ? `${name} is drafting` : `Have ${name} draft it`}
        </Button>
        <Button type="submit" look="primary" disabled={written.text.trim() === ""} pending={save.pending}>
          Save the recipe
        </Button>
      </footer>
    </Form>
  );
}
