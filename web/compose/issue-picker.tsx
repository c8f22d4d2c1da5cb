import { CircleDot, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import type { IssueSummary } from "../../src/model/pull-request.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useGet } from "../api/queries.ts";
import { Button, IconButton, TextField } from "../ui/controls.tsx";
import { Modal } from "../ui/dialog.tsx";
import { WebLink } from "../ui/markdown.tsx";
import { useSettled } from "../ui/settled.ts";
import { Refusal, Status } from "../ui/status.tsx";

const FRESH_MS = 60_000;
const EXACT = /^(#?\d+|https?:\/\/\S+)$/;

/** `wanted` is its number, or the link that the person gave. */
export interface ChosenIssue {
  wanted: number | string;
  label: string;
  url?: string;
}

interface Props {
  repository: string | undefined;
  onChange(issue: ChosenIssue | null): void;
}

export function IssueButton({ repository, onChange }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const choose = (issue: ChosenIssue | null): void => {
    setOpen(false);
    onChange(issue);
  };
  return (
    <>
      <Button look="quiet" icon={CircleDot} disabled={!repository} onClick={() => setOpen(true)}>
        From an issue…
      </Button>
      {isOpen && (
        <Modal title="Start from an issue" onClose={() => setOpen(false)}>
          <IssueList repository={repository} onChange={choose} />
        </Modal>
      )}
    </>
  );
}

export function IssueLine({ issue, onChange }: { issue: ChosenIssue } & Pick<Props, "onChange">): ReactNode {
  return (
    <p className="marks">
      <Status tone="plain" icon={CircleDot}>
        The agent gets <WebLink href={issue.url}>{safeLine(issue.label)}</WebLink>
      </Status>
      <IconButton label="Do not start from the issue" icon={X} onClick={() => onChange(null)} />
    </p>
  );
}

function IssueList({ repository, onChange }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const search = useSettled(typed.trim());
  const isExact = EXACT.test(search);
  const { data: issues, error } = useGet(
    "GET /issues",
    { repository: repository ?? "", search },
    { staleTime: FRESH_MS, enabled: !isExact },
  );
  const labelOf = ({ number, title }: IssueSummary): string => `#${number} ${title}`;
  const take = (wanted: string): void => onChange({ wanted, label: `issue ${wanted}` });
  const onKey = (event: KeyboardEvent): void => {
    if (event.key !== "Enter") return;
    // It would reach the form behind the dialog, and start the task.
    event.stopPropagation();
    event.preventDefault();
    if (EXACT.test(typed.trim())) take(typed.trim());
  };
  return (
    <div className="stack issue-list">
      <TextField label="Words, a number or a link" autoFocus value={typed} onChange={setTyped} onKeyDown={onKey} />
      <Refusal error={error} />
      {isExact && (
        <Button look="quiet" onClick={() => take(search)}>
          <span className="clip">Take issue {search}</span>
        </Button>
      )}
      {!isExact && !issues && !error && <Status tone="busy">Asking the forge</Status>}
      {issues?.length === 0 && <p className="muted">No open issue matches.</p>}
      {issues?.map((issue) => (
        <Button
          key={issue.number}
          look="quiet"
          onClick={() => onChange({ wanted: issue.number, label: labelOf(issue), url: issue.url })}
        >
          <span className="clip">{safeLine(labelOf(issue))}</span>
          <span className="muted">{safeLine(issue.author)}</span>
        </Button>
      ))}
    </div>
  );
}
