import type { CodeViewDiffItem, CodeViewLineSelection, FileDiffLoadedFiles, FileDiffMetadata } from "@pierre/diffs";
import { CodeView, type CodeViewHandle, type CodeViewReactOptions } from "@pierre/diffs/react";
import { Plus, Undo2 } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { ChangedFile, Comment } from "../../src/model/diff.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { useMay } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { IconButton, Tick } from "../ui/controls.tsx";
import { theme } from "../ui/theme.ts";
import { toasts } from "../ui/toasts.tsx";
import { editors, openEditor } from "./editors.ts";
import { FileTree } from "./file-tree.tsx";
import { DIFF_THEME } from "./highlighting.ts";
import { type Place, parseFile, SIDES, textAt } from "./lines.ts";
import { type Note, NoteView, notesOn } from "./notes.tsx";
import { usePlace } from "./place.ts";

interface ViewerProps {
  task: TaskDetail;
  files: ChangedFile[];
  comments: Comment[];
  style: "split" | "unified";
  /** The changes are those since the base, which is what a revert takes back. */
  isAll: boolean;
  /** Undefined while only a part of the changes is shown, which must not count as having seen a file. */
  setViewed: ((file: ChangedFile, viewed: boolean) => void) | undefined;
}

export function Viewer({ task, files, comments, style, isAll, setViewed }: ViewerProps): ReactNode {
  const view = useRef<CodeViewHandle<Note, undefined>>(null);
  const writing = useCell(editors).filter(({ taskId }) => taskId === task.id);
  const mayWork = useMay()("work");
  const comment = (chosen: Place | undefined): void => {
    const file = files.find(({ path }) => path === chosen?.path);
    if (!file || !chosen || !mayWork) return;
    if (file.viewed) setViewed?.(file, false);
    const place = withRange(chosen, view.current?.getSelectedLines());
    openEditor({ ...place, taskId: task.id, excerpt: textAt(file, place) ?? "" });
  };
  const { current, go, onScroll, stepFile, stepLine, selected } = usePlace(view, files);
  const extend = (): void => {
    const now = view.current?.getSelectedLines();
    if (now) view.current?.setSelectedLines({ ...now, range: { ...now.range, end: now.range.end + 1 } });
  };
  const canRevert = mayWork && isAll && !task.busy && task.worktree !== null;
  const revert = useAction(async (path: string) => {
    const { tree } = await call("POST /tasks/{task}/revert", { task: task.id, path });
    toasts.add({
      title: `Reverted ${safeLine(path)}.`,
      actionProps: { children: "Undo", onClick: () => undo.run(tree) },
    });
  });
  const undo = useAction(async (reverted: string | null) => {
    const { tree } = await call("GET /tasks/{task}/brief", { task: task.id });
    if (tree === reverted) await call("POST /tasks/{task}/rewind", { task: task.id, run: "undo" });
    else toasts.add({ title: "The files have changed since. The list of runs, under Evidence, has the earlier ones." });
  });
  useCommands("Diff", [
    { label: "Next file", keys: "j", run: () => stepFile(1) },
    { label: "Previous file", keys: "k", run: () => stepFile(-1) },
    { label: "Next changed line", keys: "n", run: () => stepLine(1) },
    { label: "Previous changed line", keys: "p", run: () => stepLine(-1) },
    { label: "Comment on the line", keys: "m", run: () => comment(selected ?? stepLine(1)) },
    { label: "Add the next line to the selection", keys: "N", run: extend },
    canRevert && { label: "Revert the file", run: () => revert.run(current.path) },
    setViewed && { label: "Mark the file as viewed", keys: "v", run: () => setViewed(current, !current.viewed) },
  ]);

  const items = useItems(files, (file) => notesOn(file, task, comments, writing));
  const themeType = useCell(theme);
  const options = useMemo(
    (): CodeViewReactOptions<Note, undefined> => ({
      theme: DIFF_THEME,
      themeType,
      preferredHighlighter: "highlights",
      diffStyle: style,
      diffIndicators: "classic",
      overflow: "wrap",
      stickyHeaders: true,
      enableGutterUtility: true,
      enableLineSelection: true,
      layout: { paddingTop: 0, paddingBottom: 0, gap: 1 },
      loadDiffFiles: (diff) => loadSides(task.id, diff),
    }),
    [themeType, style, task.id],
  );
  const noted = useMemo(
    () =>
      items.flatMap(({ id, annotations }) =>
        annotations?.some(({ metadata }) => metadata.type !== "images") ? id : [],
      ),
    [items],
  );
  return (
    <div className="viewer">
      <FileTree {...{ files, noted }} current={current.path} onChoose={go} />
      <CodeView<Note>
        ref={view}
        className="diff"
        {...{ items, options, onScroll }}
        renderAnnotation={(...[{ metadata }]) => <NoteView task={task} note={metadata} />}
        renderGutterUtility={(hovered, { id }) => (
          <IconButton
            label="Comment on this line"
            icon={Plus}
            look="primary"
            data-gutter
            needs="work"
            onClick={() => {
              const { lineNumber = 1, side } = { side: undefined, ...hovered() };
              comment({ path: id, line: lineNumber, side: side === "deletions" ? "old" : "new" });
            }}
          />
        )}
        renderHeaderMetadata={({ id }) => {
          const file = files.find((each) => each.path === id);
          return (
            file && (
              <span className="marks">
                <span className="muted">
                  {[
                    ...file.remarks,
                    ...(file.patch === null ? [`+${file.lines.added} −${file.lines.removed}, too large to show`] : []),
                  ].join(" · ")}
                </span>
                {canRevert && (
                  <IconButton
                    label={`Revert ${file.path}`}
                    icon={Undo2}
                    disabled={revert.pending}
                    onClick={() => revert.run(file.path)}
                  />
                )}
                {setViewed && (
                  <Tick checked={file.viewed} onChange={(viewed) => setViewed(file, viewed)}>
                    Viewed
                  </Tick>
                )}
              </span>
            )
          );
        }}
      />
    </div>
  );
}

/** The selected lines, if the place is among them and all are on its side. */
function withRange(
  place: Place,
  selection: CodeViewLineSelection | null | undefined,
): Place & { endLine: number | null } {
  const { start = 0, end = 0, side = SIDES.new, endSide = side } = selection?.id === place.path ? selection.range : {};
  const first = Math.min(start, end);
  const last = Math.max(start, end);
  const isWithin =
    first < last && first <= place.line && place.line <= last && side === endSide && side === SIDES[place.side];
  return isWithin ? { ...place, line: first, endLine: last } : { ...place, endLine: null };
}

/** The viewer draws an item again only if its `version` differs, so that rises exactly when something in it has. */
function useItems(
  files: ChangedFile[],
  notesOf: (file: ChangedFile) => CodeViewDiffItem<Note>["annotations"],
): CodeViewDiffItem<Note>[] {
  const [known] = useState(() => new Map<string, { signature: string; item: CodeViewDiffItem<Note> }>());
  const last = useRef<CodeViewDiffItem<Note>[]>([]);
  const items = files.map((file) => {
    const annotations = notesOf(file);
    const signature = JSON.stringify([file.version, file.patch?.length, file.viewed, annotations]);
    const before = known.get(file.path);
    if (before?.signature === signature) return before.item;
    const item = {
      id: file.path,
      type: "diff" as const,
      fileDiff: parseFile(file),
      annotations,
      collapsed: file.viewed,
      version: (before?.item.version ?? 0) + 1,
    };
    known.set(file.path, { signature, item });
    return item;
  });
  if (items.length !== last.current.length || items.some((item, position) => item !== last.current[position]))
    last.current = items;
  return last.current;
}

async function loadSides(
  task: string,
  { name, prevName = name, prevObjectId = "", newObjectId = "" }: FileDiffMetadata,
): Promise<FileDiffLoadedFiles> {
  const load = async (blob: string): Promise<string> =>
    safe((await call("GET /tasks/{task}/blobs/{blob}", { task, blob })).text);
  const [before, after] = await Promise.all([load(prevObjectId), load(newObjectId)]);
  return { oldFile: { name: prevName, contents: before }, newFile: { name, contents: after } };
}
