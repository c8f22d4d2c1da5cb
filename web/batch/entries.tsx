import { Plus, Undo2, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, IconButton, TextArea, TextField } from "../ui/controls.tsx";
import { Notice } from "../ui/status.tsx";
import { type Entry, entryFrom, type Fault, hasWords } from "./file.ts";

interface Props {
  entries: Entry[];
  /** The ids that the batch has already. */
  earlier: string[];
  fault: Fault | undefined;
  onChange(entries: Entry[]): void;
}

/** A draft's tasks, as a list to edit. */
export function Entries({ entries, earlier, fault, onChange }: Props): ReactNode {
  const [removed, setRemoved] = useState<{ at: number; entry: Entry }[]>([]);
  const [added, setAdded] = useState<string>();
  const ids = [...earlier, ...entries.map(({ id }) => id)];
  const last = removed.at(-1);
  const add = (): void => {
    let number = ids.length + 1;
    while (ids.includes(`task-${number}`)) number += 1;
    const entry = entryFrom({ id: `task-${number}`, prompt: "" });
    setAdded(entry.key);
    onChange([...entries, entry]);
  };
  return (
    <section className="stack" aria-label="Tasks">
      {entries.map((entry, at) => (
        <EntryFields
          key={entry.key}
          entry={entry}
          number={at + 1}
          isNew={entry.key === added}
          others={ids.filter((id) => id !== entry.id)}
          fault={fault?.key === entry.key ? fault : undefined}
          onChange={(change) => onChange(entries.with(at, { ...entry, ...change }))}
          onRemove={() => {
            if (hasWords(entry)) setRemoved([...removed, { at, entry }]);
            onChange(entries.toSpliced(at, 1));
          }}
        />
      ))}
      <p className="marks">
        <Button icon={Plus} onClick={add}>
          Add a task
        </Button>
        {last && (
          <Button
            look="quiet"
            icon={Undo2}
            onClick={() => {
              setRemoved(removed.slice(0, -1));
              onChange(entries.toSpliced(last.at, 0, last.entry));
            }}
          >
            Put back {last.entry.id}
          </Button>
        )}
      </p>
    </section>
  );
}

interface EntryProps {
  entry: Entry;
  number: number;
  isNew: boolean;
  others: string[];
  fault: Fault | undefined;
  onChange(change: Partial<Entry>): void;
  onRemove(): void;
}

function EntryFields({ entry, number, isNew, others, fault, onChange, onRemove }: EntryProps): ReactNode {
  const alert = useRef<HTMLDivElement>(null);
  const [isChoosing, setChoosing] = useState(false);
  useEffect(() => {
    if (fault) alert.current?.scrollIntoView({ block: "center" });
  }, [fault]);
  // Each suggestion is the whole field, with the id that is being typed completed.
  const before = entry.after.replace(/[^\s,]*$/, "");
  return (
    <fieldset className="entry stack" aria-label={`Task ${number}`}>
      <div className="fields">
        <TextField label="Id" required value={entry.id} onChange={(id) => onChange({ id })} />
        <TextField
          label="After"
          placeholder="Ids of other tasks"
          suggestions={isChoosing ? others.map((id) => before + id) : undefined}
          value={entry.after}
          onFocus={() => setChoosing(true)}
          onBlur={() => setChoosing(false)}
          onChange={(after) => onChange({ after })}
        />
        <TextField
          label="Issue"
          placeholder="A number or a link"
          value={entry.issue}
          onChange={(issue) => onChange({ issue })}
        />
        <IconButton label={`Remove task ${number}`} icon={X} onClick={onRemove} />
      </div>
      <TextArea label="Prompt" autoFocus={isNew} value={entry.prompt} onChange={(prompt) => onChange({ prompt })} />
      {fault && (
        <div role="alert" ref={alert}>
          <Notice tone="bad" {...fault.problem} />
        </div>
      )}
    </fieldset>
  );
}
