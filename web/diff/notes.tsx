import type { DiffLineAnnotation } from "@pierre/diffs";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { ChangedFile, Comment } from "../../src/model/diff.ts";
import { describeLines } from "../../src/model/diff.ts";
import type { Finding } from "../../src/model/evidence.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { BLANK, draftOf } from "../compose/draft.ts";
import { FindingView } from "../task/finding.tsx";
import { useCell } from "../ui/cell.ts";
import { MOD } from "../ui/commands.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal, Status } from "../ui/status.tsx";
import { type Anchor, closeEditor, focusIfNew, keyOf } from "./editors.ts";
import { Images } from "./images.tsx";
import { type Place, SIDES, textAt } from "./lines.ts";

export type Note =
  | { type: "images"; ids: (string | null)[] }
  | { type: "finding"; finding: Finding; number: number }
  | { type: "comment"; comment: Comment; astray: boolean }
  | { type: "editor"; anchor: Anchor; astray: boolean };

/** A note whose line is not shown, or no longer reads as it did, goes to the top of its file. */
export function notesOn(
  file: ChangedFile,
  task: TaskDetail,
  comments: Comment[],
  editors: Anchor[],
): DiffLineAnnotation<Note>[] {
  const at = ({ side, line, endLine }: Omit<Place, "path">, shown: boolean, metadata: Note) => ({
    side: shown ? SIDES[side] : SIDES[file.status === "deleted" ? "old" : "new"],
    lineNumber: shown ? (endLine && textAt(file, { side, line: endLine }) !== undefined ? endLine : line) : 0,
    metadata,
  });
  const findings = task.review?.stale === false ? task.review.findings : [];
  // Only the first line, since more of a range may be unfolded now than when it was quoted.
  const isAstray = (anchor: Anchor): boolean =>
    textAt(file, { ...anchor, endLine: null }) !== anchor.excerpt.split("\n", 1)[0];
  const here = ({ path }: Place): boolean => path === file.path;
  return [
    ...(file.images ? [at({ side: "new", line: 0 }, false, { type: "images", ids: file.images })] : []),
    ...findings.flatMap((finding, position) => {
      const place = { side: "new" as const, line: finding.line ?? 0 };
      return finding.path === file.path
        ? at(place, textAt(file, place) !== undefined, { type: "finding", finding, number: position + 1 })
        : [];
    }),
    ...comments
      .filter(here)
      .map((comment) => at(comment, !isAstray(comment), { type: "comment", comment, astray: isAstray(comment) })),
    ...editors
      .filter(here)
      .map((anchor) => at(anchor, !isAstray(anchor), { type: "editor", anchor, astray: isAstray(anchor) })),
  ] as DiffLineAnnotation<Note>[];
}

export function NoteView({ task, note }: { task: TaskDetail; note: Note }): ReactNode {
  if (note.type === "images") return <Images task={task.id} ids={note.ids} />;
  if (note.type === "finding") return <FindingView task={task} finding={note.finding} number={note.number} />;
  if (note.type === "comment") return <CommentView task={task.id} comment={note.comment} astray={note.astray} />;
  return <Editor key={keyOf(note.anchor)} anchor={note.anchor} astray={note.astray} />;
}

/** One that is `astray` is not beside its line, and so quotes it. */
export function CommentView({ task, comment, astray }: { task: string; comment: Comment; astray: boolean }): ReactNode {
  const { id, text } = comment;
  const remove = useAction(() =>
    call("DELETE /tasks/{task}/comments/{comment}", { task, comment: id }).then(() => refreshComments(task)),
  );
  return (
    <article className="note">
      <header>
        <b>You</b>
        {comment.endLine && !astray && <span className="muted">on {linesOf(comment)}</span>}
        <Status tone="waiting">Not sent yet</Status>
        <IconButton
          needs="annotate"
          label="Delete the comment"
          icon={Trash2}
          pending={remove.pending}
          onClick={() => remove.run()}
        />
      </header>
      {astray && <Quote {...comment} />}
      <p className="lined">{safe(text)}</p>
    </article>
  );
}

function linesOf({ line, endLine }: Place): string {
  return endLine ? `lines ${line} to ${endLine}` : `line ${line}`;
}

function Quote(anchor: Anchor): ReactNode {
  return (
    <p className="muted clip">
      On {safeLine(describeLines(anchor))} <code>{safeLine(anchor.excerpt)}</code>
    </p>
  );
}

function Editor({ anchor, astray }: { anchor: Anchor; astray: boolean }): ReactNode {
  const { taskId: task, ...place } = anchor;
  const draft = draftOf(keyOf(anchor));
  const { text } = useCell(draft);
  const close = (): void => closeEditor(anchor);
  const save = useAction(
    () =>
      call("POST /tasks/{task}/comments", { task, ...place, text })
        .then(() => refreshComments(task))
        .then(close),
    "inline",
  );
  return (
    <Form className="note stack" onSubmit={save.run}>
      {astray && <Quote {...anchor} />}
      <textarea
        ref={(field) => focusIfNew(anchor, field)}
        aria-label={`Comment on ${linesOf(place)}`}
        placeholder={`What should change in ${linesOf(place)}?`}
        rows={2}
        readOnly={save.pending}
        value={text}
        onChange={({ target }) => draft.set({ ...BLANK, text: target.value })}
        onKeyDown={({ key }) => key === "Escape" && text === "" && close()}
      />
      <Refusal error={save.error} />
      <footer>
        <Button look="quiet" onClick={close}>
          Discard
        </Button>
        <Button type="submit" look="primary" keys={`${MOD} ↵`} disabled={text.trim() === ""} pending={save.pending}>
          Save
        </Button>
      </footer>
    </Form>
  );
}

export function refreshComments(task: string): Promise<void> {
  return refresh(task, "GET /tasks/{task}/comments");
}
