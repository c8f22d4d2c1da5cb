import type { Scope } from "./completions.tsx";
import { useCompletions } from "./completions.tsx";
import "./compose.css";
import { Paperclip, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useRef, useState } from "react";
import { safeLine } from "../../src/model/wording.ts";
import { type Cell, useCell } from "../ui/cell.ts";
import { IconButton } from "../ui/controls.tsx";
import type { Draft } from "./draft.ts";

interface PromptBoxProps extends ComponentProps<"textarea"> {
  label: string;
  draft: Cell<Draft>;
  /** Where its slash commands and file names come from. */
  scope?: Scope | undefined;
}

/** A message, with files that are pasted, dropped or picked. Its children are its buttons. */
export function PromptBox({ label, draft, scope, children, ...rest }: PromptBoxProps): ReactNode {
  const { text, files } = useCell(draft);
  const [hovered, setHovered] = useState(false);
  const completing = useCompletions(scope, text, (next) => draft.set({ text: next, files }));
  const picker = useRef<HTMLInputElement>(null);
  const attach = (event: React.SyntheticEvent, added: FileList | null): void => {
    setHovered(false);
    if (!added?.length) return;
    event.preventDefault();
    draft.set({ text, files: [...files, ...added] });
  };
  return (
    <fieldset
      className="prompt-box"
      data-hovered={hovered || undefined}
      onPaste={(event) => attach(event, event.clipboardData.files)}
      onDrop={(event) => attach(event, event.dataTransfer.files)}
      onDragLeave={() => setHovered(false)}
      onDragOver={(event) => {
        event.preventDefault();
        setHovered(true);
      }}
    >
      <textarea
        aria-label={label}
        value={text}
        onChange={({ target }) => draft.set({ text: target.value, files })}
        {...completing.field}
        {...rest}
      />
      {completing.list}
      {files.length > 0 && (
        <ul className="attached" aria-label="Attachments">
          {files.map((file, position) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: pasted images all have one name.
            <li key={position}>
              <span className="clip">{safeLine(file.name)}</span>
              <IconButton
                label={`Remove ${file.name}`}
                icon={X}
                onClick={() => draft.set({ text, files: files.toSpliced(position, 1) })}
              />
            </li>
          ))}
        </ul>
      )}
      <footer>
        <IconButton label="Attach text files or images" icon={Paperclip} onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          value=""
          onChange={(event) => attach(event, event.target.files)}
        />
        {children}
      </footer>
    </fieldset>
  );
}
