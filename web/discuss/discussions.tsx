import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { Card, Setup } from "../../src/model/board.ts";
import { DISCUSSION_MODES, type DiscussionMode, MAX_PANEL, TEAM } from "../../src/model/discussion.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { cards } from "../api/live.ts";
import { useGet } from "../api/queries.ts";
import { folderName } from "../board/search.ts";
import { type Agent, AgentPicker, entryOf, usualAgent } from "../compose/agent-picker.tsx";
import { clearIfStill, draftOf, encodeFiles } from "../compose/draft.ts";
import { PromptBox } from "../compose/prompt-box.tsx";
import { Shelf } from "../shell/shelf.tsx";
import { useCell } from "../ui/cell.ts";
import { MOD } from "../ui/commands.ts";
import { Button, IconButton, Missing, PageHeader, PickField, SelectField, TextField } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { useSearchParams } from "../ui/search-params.ts";
import { Refusal, Status } from "../ui/status.tsx";
import { ROLES } from "./messages.tsx";

const MODES: Record<DiscussionMode, { label: string; seats: number }> = {
  direct: { label: "Direct: one agent", seats: 1 },
  panel: { label: "Panel: side by side", seats: 2 },
  team: { label: "Team: a lead and two critics", seats: TEAM.length },
};

const draft = draftOf("discussion");

export function Discussions(): ReactNode {
  const { data: setup, error } = useGet("GET /setup", {});
  const { data: discussions = [] } = useGet("GET /discussions", {});
  const about = useSearchParams()[0].get("task");
  const task = useCell(cards)?.find(({ id }) => id === about);
  if (about !== null && !task)
    return <Missing title="Not found" error={new Error(`There is no task "${safeLine(about)}".`)} />;
  return (
    <>
      <PageHeader title="Discussions" />
      <div className="page">
        <Refusal error={error} />
        {setup && <Question {...{ setup, task }} />}
        <Shelf
          title="Earlier discussions"
          entries={discussions.map(({ id, title, mode, repository, busy }) => ({
            href: `/discussions/${id}`,
            title,
            facts: `${mode} · ${folderName(repository)}`,
            status: busy && <Status tone="busy">In progress</Status>,
          }))}
        />
      </div>
    </>
  );
}

function Question({ setup, task }: { setup: Setup; task: Card | undefined }): ReactNode {
  const [, navigate] = useLocation();

  const [repository, setRepository] = useState(setup.repositories[0] ?? "");
  const [mode, setMode] = useState<DiscussionMode>("direct");
  const [agents, setAgents] = useState<Agent[]>([usualAgent(setup)]);
  const written = useCell(draft);
  const { text, files } = written;
  const ask = useAction(async () => {
    const subject = task ? { task: task.id } : { repository };
    const { id } = await call("POST /discussions", {
      ...subject,
      mode,
      prompt: text,
      runtimes: agents.map(entryOf),
      attachments: await encodeFiles(files),
    });
    clearIfStill(draft, written);
    navigate(`/discussions/${id}`);
  }, "inline");
  const changeMode = (chosen: DiscussionMode): void => {
    setMode(chosen);
    setAgents(Array.from({ length: MODES[chosen].seats }, (_, position) => agents[position] ?? usualAgent(setup)));
  };
  return (
    <Form className="stack new-task" onSubmit={ask.run}>
      <PromptBox
        label="Question"
        draft={draft}
        scope={task ? { task: task.id } : { repository }}
        placeholder="Ask about the code. The agents read a copy of it, and can change nothing."
        autoFocus
      />
      <div className="fields" data-first-wide>
        {task ? (
          <TextField label="About the task" value={safeLine(task.title)} disabled onChange={() => {}} />
        ) : (
          <PickField
            label="Repository"
            other="Another folder…"
            required
            placeholder="~/code/shop"
            choices={setup.repositories.map((value) => ({ value, label: value }))}
            value={repository}
            onChange={setRepository}
          />
        )}
        <SelectField
          label="Mode"
          value={mode}
          onChange={(value) => changeMode(value as DiscussionMode)}
          choices={DISCUSSION_MODES.map((value) => ({ value, label: MODES[value].label }))}
        />
      </div>
      {agents.map((agent, position) => (
        <AgentPicker
          // biome-ignore lint/suspicious/noArrayIndexKey: a seat is known by its position.
          key={position}
          label={
            mode === "team" ? ROLES[TEAM[position] ?? "lead"] : mode === "panel" ? `Runtime ${position + 1}` : "Runtime"
          }
          agent={agent}
          withEffort={false}
          onChange={(changed) => setAgents(agents.with(position, changed))}
        >
          {agents.length > MODES[mode].seats && (
            <IconButton
              label={`Take runtime ${position + 1} off the panel`}
              icon={X}
              onClick={() => setAgents(agents.toSpliced(position, 1))}
            />
          )}
        </AgentPicker>
      ))}
      <Refusal error={ask.error} />
      <footer>
        {mode === "panel" && agents.length < MAX_PANEL ? (
          <Button look="quiet" icon={Plus} onClick={() => setAgents([...agents, usualAgent(setup)])}>
            Add a runtime
          </Button>
        ) : (
          <span />
        )}
        <Button type="submit" look="primary" keys={`${MOD} ↵`} disabled={text.trim() === ""} pending={ask.pending}>
          Ask
        </Button>
      </footer>
    </Form>
  );
}
