import { BLANK } from "../compose/draft.ts";
import { cellsOf, useCell } from "../ui/cell.ts";
import { yamlOf } from "./recipe-editor.tsx";
import "./preview.css";
import { ExternalLink, Pencil } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { Preview, Recipe, StepStatus } from "../../src/model/preview.ts";
import { describeStep, safeLine, shortDigest } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh, useGet } from "../api/queries.ts";
import { RequestView } from "../inbox/request.tsx";
import { Button } from "../ui/controls.tsx";
import { Exact, Output } from "../ui/output.tsx";
import { Notice, Refusal, Status, type Tone } from "../ui/status.tsx";
import { RecipeEditor } from "./recipe-editor.tsx";

const OUTPUT_MS = 1500;
const TONES: Record<StepStatus, Tone> = {
  waiting: "waiting",
  running: "busy",
  ready: "good",
  succeeded: "good",
  failed: "bad",
  stopped: "plain",
};

/** By repository, the text of the saved recipe that is being edited. */
const editingIn = cellsOf<string | undefined>(undefined);

export function PreviewView({ task }: { task: TaskDetail }): ReactNode {
  const { data: report, error } = useGet("GET /tasks/{task}/recipe", { task: task.id });
  const { data: preview } = useGet(
    "GET /tasks/{task}/preview",
    { task: task.id },
    { refetchInterval: ({ state }) => (state.data?.url || state.data?.state === "starting" ? OUTPUT_MS : false) },
  );
  const request = useGet("GET /inbox", {}).data?.find(({ id }) => preview?.requests.includes(id));
  const recipe = error ? undefined : report?.recipe;
  const start = useAction(
    () =>
      call("POST /tasks/{task}/preview", { task: task.id, approve: recipe?.digest }).finally(() => refresh(task.id)),
    "inline",
  );
  const stop = useAction(() => call("DELETE /tasks/{task}/preview", { task: task.id }));
  const cancel = useAction(() => call("DELETE /tasks/{task}/preview/start", { task: task.id }));
  const editing = editingIn(task.repository);
  const replaces = useCell(editing);
  const edit = useAction(async () => {
    const { yaml } = await call("GET /tasks/{task}/recipe-text", { task: task.id });
    if (yamlOf(task).get().text === "") yamlOf(task).set({ ...BLANK, text: yaml });
    editing.set(yaml);
  });
  const isEditing = recipe === null || replaces !== undefined;
  if (!preview) return <Refusal error={error} />;
  const { state, url } = preview;
  return (
    <div className="page">
      <div className="stack preview">
        {(recipe || url || state === "starting") && (
          <header>
            <Headline preview={preview} />
            {url && state === "starting" && (
              <Button pending={cancel.pending} onClick={() => cancel.run()}>
                Cancel the restart
              </Button>
            )}
            {(url || state === "starting") && (
              <Button pending={stop.pending} onClick={() => stop.run()}>
                Stop the preview
              </Button>
            )}
            {recipe && state !== "starting" && (
              <Button
                look={url && !preview.stale ? undefined : "primary"}
                needs={report?.approved ? "work" : "widen"}
                pending={start.pending}
                onClick={() => start.run()}
              >
                {report?.approved ? (url ? "Restart" : "Start the preview") : "Approve and start"}
              </Button>
            )}
          </header>
        )}
        <Refusal error={error ?? start.error} />
        {preview.error && (
          <Notice tone="bad" {...preview.error}>
            {url && <p>The earlier preview still serves.</p>}
          </Notice>
        )}
        {request && <RequestView key={request.id} request={request} />}
        {[...preview.steps, ...preview.earlierSteps.map((step) => ({ ...step, name: `earlier ${step.name}` }))].map(
          ({ name, status, output }) => (
            <details key={name} open={status === "failed" || status === "running" || status === "ready"}>
              <summary>
                <Status tone={TONES[status]}>
                  {name} · {status}
                </Status>
              </summary>
              <Output text={output} />
            </details>
          ),
        )}
        {recipe && report && !isEditing && <RecipeView recipe={recipe} approved={report.approved} />}
        {isEditing ? (
          <RecipeEditor {...{ task, replaces }} onClose={() => editing.set(undefined)} />
        ) : (
          (recipe || error) && (
            <p>
              <Button look="quiet" icon={Pencil} pending={edit.pending} onClick={() => edit.run()}>
                Edit the recipe
              </Button>
            </p>
          )
        )}
      </div>
    </div>
  );
}

function Headline({ preview: { state, url, stale, confined } }: { preview: Preview }): ReactNode {
  return (
    <p className="marks">
      {url && (
        <a href={url} target="_blank" rel="noreferrer">
          {url} <ExternalLink />
        </a>
      )}
      {state === "starting" && <Status tone="busy">Starting</Status>}
      {state !== "starting" && stale && <Status tone="stale">It shows earlier files</Status>}
      {state !== "starting" && !url && <span className="muted">It runs a copy of the task's files.</span>}
      {!confined && <Status tone="warn">Unconfined</Status>}
    </p>
  );
}

function RecipeView({ recipe: { steps, open, digest }, approved }: { recipe: Recipe; approved: boolean }): ReactNode {
  return (
    <details open={!approved}>
      <summary>
        {approved ? "The approved recipe" : "Read the recipe before you approve it"}{" "}
        <code className="id">{shortDigest(digest)}</code>
      </summary>
      <div className="stack">
        {steps.map((step) => (
          <figure key={step.name}>
            <figcaption>
              <b>{safeLine(step.name)}</b> <span className="muted">{describeStep(step, open)}</span>
            </figcaption>
            <Exact text={step.run} />
          </figure>
        ))}
      </div>
    </details>
  );
}
