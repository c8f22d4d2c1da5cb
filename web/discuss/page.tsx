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
  // All who have answered side by side. A team has its seats, so it has none.
  const panel = [
    ...new Set(discussion?.messages.flatMap((message) => (message.role === "agent" ? speakerOf(message) : []))),
  ];
  const isPanel = panel.length > 1 && discussion?.mode !== "team";
  const [absent, setAbsent] = useState<string[]>([]);
  const nameOf = useRuntimeName();
  const askOf = async (runtimes: string[], prompt: string, attached: File[]): Promise<unknown> =>
    call("POST /discussions", {
      discussion: id,
      prompt,
      attachments: await encodeFiles(attached),
      ...(isPanel && { runtimes }),
    });
  const ask = useAction(async () => {
    await askOf(
      panel.filter((entry) => !absent.includes(entry)),
      text,
      files,
    );
    draft.set(BLANK);
  }, "inline");
  const askAgain = useAction((entry: string) =>
    askOf([entry], discussion?.messages.findLast(({ role }) => role === "user")?.text ?? "", []),
  );
  const toTask = (): void =>
    navigate(`/new?${new URLSearchParams({ from: id, repository: discussion?.repository ?? "" })}`);
  useCommands("Discussion", [
    { label: "Ask another question", keys: "f", run: () => document.getElementById("composer")?.focus() },
    { label: "Make a task of it", run: toTask },
  ]);
  if (error) return <Missing title="Discussion" error={error} />;
  if (!discussion) return null;
  const { title, repository, taskId: task, taskIsGone, mode, confined, busy, messages = [] } = discussion;
  const rounds = [...Map.groupBy(messages, ({ round }) => round)];
  return (
    <>
      <PageHeader title={safeLine(title)}>
        <span className="muted">
          {mode} · {task && !taskIsGone ? <Link href={`/tasks/${task}`}>task {task}</Link> : folderName(repository)}
          {!confined && " · unconfined"}
        </span>
        {busy ? (
          <Button pending={stop.pending} onClick={() => stop.run()}>
            Stop
          </Button>
        ) : (
          <Button icon={SquarePen} onClick={toTask}>
            Make a task
          </Button>
        )}
        <IconButton label="Remove the discussion" icon={Trash2} onClick={() => setRemoving(true)} />
      </PageHeader>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard. */}
      <section className="rounds" aria-label="Messages" tabIndex={0}>
        <div>
          {rounds.map(([round, said]) => (
            <Round
              key={round}
              messages={said}
              over={!busy || round < rounds.length}
              onAskAgain={isPanel && !busy && round === rounds.length ? askAgain.run : undefined}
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
          rows={1}
          readOnly={ask.pending}
          placeholder="Ask another question"
        >
          {isPanel &&
            panel.map((entry) => (
              <Tick
                key={entry}
                checked={!absent.includes(entry)}
                onChange={(asked) => setAbsent(asked ? absent.filter((other) => other !== entry) : [...absent, entry])}
              >
                {safeLine(entry.replace(/^[^:]*/, nameOf))}
              </Tick>
            ))}
          <Button
            type="submit"
            keys={`${MOD} ↵`}
            disabled={busy || (isPanel && absent.length === panel.length) || text.trim() === ""}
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
