import type { DiscussionMessage } from "../../src/model/discussion.ts";
import { useRuntimeName } from "../task/facts.tsx";
import { Tick } from "../ui/controls.tsx";
import { Notice } from "../ui/status.tsx";
import { speakerOf } from "./messages.tsx";
import "./discuss.css";
import { SquarePen, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { folderName } from "../board/search.ts";
import { BLANK, draftOf, encodeFiles } from "../compose/draft.ts";
import { PromptBox } from "../compose/prompt-box.tsx";
import { useCell } from "../ui/cell.ts";
import { MOD, useCommands } from "../ui/commands.ts";
import { Button, IconButton, Missing, PageHeader } from "../ui/controls.tsx";
import { ActionModal, Form } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";
import { Round } from "./messages.tsx";

const STREAM_MS = 300;

export function DiscussionPage({ id }: { id: string }): ReactNode {
  const [, navigate] = useLocation();
  const { data: discussion, error } = useGet(
    "GET /discussions/{discussion}",
    { discussion: id },
    { refetchInterval: ({ state }) => (state.data?.busy ? STREAM_MS : false) },
  );
  const draft = draftOf(`discussion ${id}`);
  const { text, files } = useCell(draft);
  const [removing, setRemoving] = useState(false);
  const stop = useAction(() => call("POST /discussions/{discussion}/stop", { discussion: id }));
  const remove = useAction(
    () => call("DELETE /discussions/{discussion}", { discussion: id }).then(() => navigate("/discussions")),
    "inline",
  );
  const rounds = [...Map.groupBy(discussion?.messages ?? [], ({ round }) => round)];
  // The last round in which several answered side by side. A team has its seats, so it has none.
  const [panelRound, panelled = []] = rounds.findLast(([, said]) => said.filter(isSeated).length > 1) ?? [];
  const panel = discussion?.mode === "team" ? [] : panelled.filter(isSeated);
  const [absent, setAbsent] = useState<number[]>([]);
  const nameOf = useRuntimeName();
  const ask = useAction(async () => {
    const runtimes = panel.filter((_, seat) => !absent.includes(seat)).map(speakerOf);
    await call("POST /discussions", { discussion: id, prompt: text, attachments: await encodeFiles(files), runtimes });
    draft.set(BLANK);
    setAbsent([]);
  }, "inline");
  // The person sends it, since a secret in the stored question is masked.
  const askAgain = (message: DiscussionMessage): void => {
    if (text.trim() === "") draft.set({ files, text: panelled[0]?.text ?? "" });
    setAbsent(panel.flatMap((seated, seat) => (seated === message ? [] : seat)));
    document.getElementById("composer")?.focus();
  };
  const toTask = (): void =>
    navigate(`/new?${new URLSearchParams({ from: id, repository: discussion?.repository ?? "" })}`);
  useCommands("Discussion", [
    { label: "Ask another question", keys: "f", run: () => document.getElementById("composer")?.focus() },
    { label: "Make a task of it", run: toTask },
  ]);
  if (error) return <Missing title="Discussion" error={error} />;
  if (!discussion) return null;
  const { title, repository, taskId: task, taskIsGone, mode, confined, busy } = discussion;
  return (
    <>
      <PageHeader title={safeLine(title)}>
        <span className="muted">
          {mode} · {task && !taskIsGone ? <Link href={`/tasks/${task}`}>task {task}</Link> : folderName(repository)}
          {!confined && " · unconfined"}
        </span>
        {busy ? (
          <Button needs="work" pending={stop.pending} onClick={() => stop.run()}>
            Stop
          </Button>
        ) : (
          <Button needs="work" icon={SquarePen} onClick={toTask}>
            Make a task
          </Button>
        )}
        <IconButton needs="discard" label="Remove the discussion" icon={Trash2} onClick={() => setRemoving(true)} />
      </PageHeader>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard. */}
      <section className="rounds" aria-label="Messages" tabIndex={0}>
        <div>
          {rounds.map(([round, said]) => (
            <Round
              key={round}
              messages={said}
              over={!busy || round < rounds.length}
              onAskAgain={panel.length > 0 && !busy && round === panelRound ? askAgain : undefined}
            />
          ))}
        </div>
      </section>
      <Form className="dock measure stack" onSubmit={ask.run}>
        <Refusal error={ask.error} />
        {taskIsGone && (
          <Notice tone="warn" message={`Task ${task} is gone, so further questions are about your checkout.`} />
        )}
        <PromptBox
          id="composer"
          label="Question"
          draft={draft}
          scope={task && !taskIsGone ? { task } : { repository }}
          rows={1}
          readOnly={ask.pending}
          placeholder="Ask another question"
        >
          {panel.map((message, seat) => (
            <Tick
              // biome-ignore lint/suspicious/noArrayIndexKey: two speakers may be alike.
              key={seat}
              checked={!absent.includes(seat)}
              onChange={(asked) => setAbsent(asked ? absent.filter((other) => other !== seat) : [...absent, seat])}
            >
              {safeLine([nameOf(message.runtime ?? ""), message.model].filter(Boolean).join(" "))}
            </Tick>
          ))}
          <Button
            needs="work"
            type="submit"
            keys={`${MOD} ↵`}
            disabled={busy || (panel.length > 0 && absent.length === panel.length) || text.trim() === ""}
            pending={ask.pending}
          >
            Ask
          </Button>
        </PromptBox>
      </Form>
      {removing && (
        <ActionModal
          title="Remove this discussion"
          verb="Remove"
          danger
          action={remove}
          onClose={() => setRemoving(false)}
        >
          <p>Its messages go for good.</p>
        </ActionModal>
      )}
    </>
  );
}

function isSeated({ role }: DiscussionMessage): boolean {
  return role === "agent";
}
