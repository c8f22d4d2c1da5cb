import type { CodeViewDiffItem, FileDiffLoadedFiles, FileDiffMetadata } from "@pierre/diffs";
import { CodeView, type CodeViewHandle, type CodeViewReactOptions } from "@pierre/diffs/react";
import { Plus } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { useSearchParams } from "wouter";
import type { ChangedFile, Comment } from "../../src/model/diff.ts";
import { safe } from "../../src/model/wording.ts";
import type { TaskDetail } from "../../src/server/replies.ts";
import { call } from "../api/client.ts";
import { useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { IconButton, Tick } from "../ui/controls.tsx";
import { theme } from "../ui/theme.ts";
import { FileTree } from "./file-tree.tsx";
import { DIFF_THEME } from "./highlighting.ts";
import { changedLines, type Place, parseFile, SIDES } from "./lines.ts";
import { type Note, NoteView, notesOn } from "./notes.tsx";

interface ViewerProps {
  task: TaskDetail;
  files: ChangedFile[];
  comments: Comment[];
  style: "split" | "unified";
  setViewed(file: ChangedFile, viewed: boolean): void;
}

export function Viewer({ task, files, comments, style, setViewed }: ViewerProps): ReactNode {
  const view = useRef<CodeViewHandle<Note, undefined>>(null);
  const [params, setParams] = useSearchParams();
  const [editing, setEditing] = useState<Place>();
  const [path, line, side] = [
    params.get("file"),
    Number(params.get("line")),
    params.get("side") === "old" ? ("old" as const) : ("new" as const),
  ];
  const at = files.findIndex((file) => file.path === path);
  const current = files[Math.max(at, 0)] as ChangedFile;

  // The address holds the place, so that any file or line can be linked to.
  const go = useCallback(
    (file: string, place?: Place) => {
      setParams({ file, ...(place && { line: String(place.line), side: place.side }) }, { replace: true });
      if (!place) view.current?.scrollTo({ type: "item", id: file, align: "start" });
    },
    [setParams],
  );
  const shown = at >= 0;
  useEffect(() => {
    if (!shown || path === null) return;
    view.current?.setSelectedLines(line ? { id: path, range: { start: line, end: line, side: SIDES[side] } } : null);
    view.current?.scrollTo(
      line
        ? { type: "line", id: path, lineNumber: line, side: SIDES[side], align: "center" }
        : { type: "item", id: path, align: "start" },
    );
  }, [shown, path, line, side]);

  const stepFile = (by: number): void => go((files[at + by] ?? current).path);
  const stepLine = (by: number): void => {
    const lines = changedLines(current);
    const place = lines[lines.findIndex((each) => each.line === line && each.side === side) + by];
    if (place) go(current.path, place);
  };
  const comment = (): void => setEditing(line ? { path: current.path, side, line } : changedLines(current)[0]);
  useCommands("Diff", [
    { label: "Next file", keys: "j", run: () => stepFile(1) },
    { label: "Previous file", keys: "k", run: () => stepFile(-1) },
    { label: "Next changed line", keys: "n", run: () => stepLine(1) },
    { label: "Previous changed line", keys: "p", run: () => stepLine(-1) },
    { label: "Comment on the line", keys: "m", run: comment },
    { label: "Mark the file as viewed", keys: "v", run: () => setViewed(current, !current.viewed) },
  ]);

  const items = useItems(files, (file) => notesOn(file, task, comments, editing));
  const themeType = useCell(theme);
  const options = useMemo(
    (): CodeViewReactOptions<Note, undefined> => ({
      ...{
        theme: DIFF_THEME,
        themeType,
        preferredHighlighter: "highlights",
        diffStyle: style,
        diffIndicators: "classic",
      },
      ...{
        overflow: "wrap",
        stickyHeaders: true,
        enableGutterUtility: true,
        layout: { paddingTop: 0, paddingBottom: 0, gap: 1 },
      },
      loadDiffFiles: (diff) => loadSides(task.id, diff),
    }),
    [themeType, style, task.id],
  );
  const noted = useMemo(() => items.flatMap(({ id, annotations }) => (annotations?.length ? id : [])), [items]);
  return (
    <div className="viewer">
      <FileTree {...{ files, noted }} current={path ?? undefined} onChoose={go} />
      <CodeView<Note>
        ref={view}
        className="diff"
        {...{ items, options }}
        renderAnnotation={(...[{ metadata }]) => (
          <NoteView task={task} note={metadata} onDone={() => setEditing(undefined)} />
        )}
        renderGutterUtility={(hovered, { id }) => (
          <IconButton
            label="Comment on this line"
            icon={Plus}
            look="primary"
            data-gutter
            onClick={() => {
              const { lineNumber = 1, side } = { side: undefined, ...hovered() };
              setEditing({ path: id, line: lineNumber, side: side === "deletions" ? "old" : "new" });
            }}
          />
        )}
        renderHeaderMetadata={({ id }) => {
          const file = files.find((each) => each.path === id);
          return (
            file && (
              <span className="marks">
                <span className="muted">
                  {file.patch === null ? "Too large to show" : /^Binary files /m.test(file.patch) && "Binary"}
                </span>
                <Tick checked={file.viewed} onChange={(viewed) => setViewed(file, viewed)}>
                  Viewed
                </Tick>
              </span>
            )
          );
        }}
      />
    </div>
  );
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
    const signature = JSON.stringify([file.version, file.viewed, annotations]);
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
