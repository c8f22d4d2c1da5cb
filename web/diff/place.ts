import type { CodeViewHandle } from "@pierre/diffs/react";
import { type RefObject, useCallback, useEffect, useState } from "react";
import type { ChangedFile } from "../../src/model/diff.ts";
import { useSearchParams } from "../ui/search-params.ts";
import { changedLines, type Place, SIDES } from "./lines.ts";
import type { Note } from "./notes.tsx";

const HEADER_PX = 44;

interface Position {
  /** The file that keys act on. It is always on screen. */
  current: ChangedFile;
  /** The chosen line, if it is in that file. */
  selected: Place | undefined;
  go(path: string, place?: Place): void;
  stepFile(by: number): void;
  stepLine(by: number): Place | undefined;
  onScroll(top: number): void;
}

/** Where the reader is in a diff. The address holds what they chose, so that any file or line can be linked to. */
export function usePlace(view: RefObject<CodeViewHandle<Note, undefined> | null>, files: ChangedFile[]): Position {
  const [params, setParams] = useSearchParams();
  const path = params.get("file") ?? "";
  const line = Number(params.get("line"));
  const side = params.get("side") === "old" ? "old" : "new";
  const [scrolledTo, setScrolledTo] = useState<string>();
  const at = Math.max(
    0,
    files.findIndex((file) => file.path === (scrolledTo ?? path)),
  );
  const current = files[at] as ChangedFile;
  const selected: Place | undefined = line && current.path === path ? { path, side, line } : undefined;

  const go = useCallback(
    (file: string, place?: Place) => {
      setScrolledTo(undefined);
      setParams({ file, ...(place && { line: String(place.line), side: place.side }) }, { replace: true });
      if (!place) view.current?.scrollTo({ type: "item", id: file, align: "start" });
    },
    [setParams, view],
  );
  const exists = files.some((file) => file.path === path);
  useEffect(() => {
    if (!exists) return;
    view.current?.setSelectedLines(line ? { id: path, range: { start: line, end: line, side: SIDES[side] } } : null);
    view.current?.scrollTo(
      line
        ? { type: "line", id: path, lineNumber: line, side: SIDES[side], align: "center" }
        : { type: "item", id: path, align: "start" },
    );
  }, [exists, path, line, side, view]);

  return {
    current,
    selected,
    go,
    stepFile: (by) => go((files[at + by] ?? current).path),
    stepLine(by) {
      const lines = changedLines(current);
      const place = lines[lines.findIndex((each) => each.line === selected?.line && each.side === side) + by];
      if (place) go(current.path, place);
      return place;
    },
    onScroll(top) {
      const viewer = view.current?.getInstance();
      const topOf = (file: ChangedFile | undefined): number => (file && viewer?.getTopForItem(file.path)) ?? Infinity;
      const first = files.findLastIndex((file) => topOf(file) <= top + HEADER_PX);
      const chosen = files.findIndex((file) => file.path === path);
      const inSight = chosen >= first && topOf(files[chosen]) < top + (viewer?.getHeight() ?? 0);
      setScrolledTo(inSight ? undefined : files[first]?.path);
    },
  };
}
