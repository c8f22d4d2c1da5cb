import { type ReactNode, useMemo, useState } from "react";
import { hunksOf } from "../../src/model/hunks.ts";
import type { FileDiff } from "../../src/model/request.ts";
import { count, safe, safeLine } from "../../src/model/wording.ts";
import { Button } from "./controls.tsx";

const FIRST_LINES = 400;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the codes with which programs colour their output.
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** Text exactly as it is, with every invisible character spelled out. */
export function Exact({ text }: { text: string }): ReactNode {
  return <pre className="code">{safe(text)}</pre>;
}

/** What a program printed. It starts scrolled to the end, where the verdict is. */
export function Output({ text }: { text: string }): ReactNode {
  const plain = text
    .replace(TERMINAL_CODES, "")
    .replace(/\r(?!\n)/g, "\n")
    .trimEnd();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard.
    <div className="code output" tabIndex={0}>
      <pre>{safe(plain) || "No output."}</pre>
    </div>
  );
}

/** A change that an agent asks for or reports. `worktree` is left off the start of its path. */
export function ProposedDiff({ diff, worktree }: { diff: FileDiff; worktree: string | null }): ReactNode {
  const lines = useMemo(() => safe(hunksOf(diff)).replace(/\n$/, "").split("\n"), [diff]);
  const [whole, setWhole] = useState(false);
  const shown = whole ? lines : lines.slice(0, FIRST_LINES);
  return (
    <figure className="patch">
      <figcaption>{pathIn(worktree, diff.path)}</figcaption>
      <pre>
        {shown.map((line, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the lines never move.
          <span key={position} data-sign={line[0]}>
            {line}
          </span>
        ))}
      </pre>
      {shown.length < lines.length && (
        <Button look="quiet" onClick={() => setWhole(true)}>
          Show {count(lines.length - shown.length, "more line")}
        </Button>
      )}
    </figure>
  );
}

function pathIn(worktree: string | null, path: string): string {
  return safeLine(worktree && path.startsWith(`${worktree}/`) ? path.slice(worktree.length + 1) : path);
}
