import type { ComponentProps, ReactNode } from "react";
import { useId, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Completion } from "../../src/model/board.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { useSettled } from "../ui/settled.ts";

export interface Scope {
  task?: string | undefined;
  repository?: string | undefined;
  runtime?: string | undefined;
}

/** A slash command counts only at the start of a message. */
const WORD = /^\/\S*$|(?<=^|\s)@\S*$/;
const LISTED = 8;

interface Completing {
  /** For the field. */
  field: ComponentProps<"textarea">;
  list: ReactNode;
}

/** Offers the agent's slash commands and the repository's files for the word at the caret. */
export function useCompletions(scope: Scope | undefined, text: string, setText: (text: string) => void): Completing {
  const id = useId();
  const element = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const [dismissed, setDismissed] = useState<string>();
  const before = text.slice(0, caret ?? 0);
  const typed = scope && before !== dismissed ? (WORD.exec(before)?.[0] ?? "") : "";
  const word = useSettled(typed);
  const { data = [] } = useGet(
    "GET /completions",
    { ...scope, word },
    { enabled: word !== "", placeholderData: (earlier) => earlier },
  );
  // Until the answer for this word is in, those for the one before are narrowed here.
  const fits = ({ text }: Completion): boolean =>
    text[0] === typed[0] && text.toLowerCase().includes(typed.slice(1).toLowerCase());
  const offered = data.filter(fits).slice(0, LISTED);
  const current = Math.min(chosen, offered.length - 1);
  const take = (completion: Completion | undefined): void => {
    const head = `${before.slice(0, -typed.length)}${completion?.text} `;
    flushSync(() => setText(head + text.slice(before.length).replace(/^\S* ?/, "")));
    element.current?.setSelectionRange(head.length, head.length);
    setCaret(head.length);
  };
  const moves: Record<string, () => void> = {
    ArrowDown: () => setChosen((current + 1) % offered.length),
    ArrowUp: () => setChosen((current + offered.length - 1) % offered.length),
    Enter: () => take(offered[current]),
    Tab: () => take(offered[current]),
    Escape: () => setDismissed(before),
  };
  return {
    field: {
      ref: element,
      "aria-controls": offered.length > 0 ? id : undefined,
      "aria-activedescendant": offered.length > 0 ? `${id}-${current}` : undefined,
      onSelect: ({ currentTarget }) => setCaret(currentTarget.selectionEnd),
      onInput({ currentTarget }) {
        setCaret(currentTarget.selectionEnd);
        setChosen(0);
      },
      onBlur: () => setCaret(undefined),
      onKeyDown(event) {
        if (
          offered.length === 0 ||
          event.ctrlKey ||
          event.metaKey ||
          event.nativeEvent.isComposing ||
          !moves[event.key]
        )
          return;
        event.preventDefault();
        event.stopPropagation();
        moves[event.key]?.();
      },
    },
    list: offered.length > 0 && (
      <div id={id} role="listbox" aria-label="Completions" className="menu completions">
        {offered.map((completion, position) => (
          <div
            key={completion.text}
            id={`${id}-${position}`}
            role="option"
            tabIndex={-1}
            className="clip"
            aria-selected={position === current}
            data-highlighted={position === current || undefined}
            onPointerDown={(event) => {
              // The field keeps the focus.
              event.preventDefault();
              take(completion);
            }}
          >
            {safeLine(completion.text)} <span className="muted">{safeLine(completion.description)}</span>
          </div>
        ))}
      </div>
    ),
  };
}
