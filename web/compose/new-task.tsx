import { Flag, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import type { Setup } from "../../src/model/board.ts";
import { type ApprovalPreset, SANDBOX_MODES, type SandboxMode } from "../../src/model/task.ts";
import { may } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { cell, useCell } from "../ui/cell.ts";
import { MOD } from "../ui/commands.ts";
import { Button, IconButton, PageHeader, PickField, SelectField, TextField, Tick } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { useSearchParams } from "../ui/search-params.ts";
import { useSettled } from "../ui/settled.ts";
import { Notice, Refusal, Sentence } from "../ui/status.tsx";
import { type Agent, AgentPicker, entryOf, usualAgent } from "./agent-picker.tsx";
import type { CourseChoice } from "./course-fields.tsx";
import { clearIfStill, draftOf, encodeFiles } from "./draft.ts";
import type { ChosenIssue } from "./issue-picker.tsx";
import { IssueButton, IssueLine } from "./issue-picker.tsx";
import type { Names } from "./more-options.tsx";
import { type Limits, MoreOptions } from "./more-options.tsx";
import { PRESET_CHOICES } from "./presets.ts";
import { PromptBox } from "./prompt-box.tsx";
import { RefineButtons, useRefinement } from "./refine.tsx";

const SANDBOXES: Record<SandboxMode, string> = { auto: "Where it works", required: "Required", off: "Off" };

interface Choices {
  repository: string;
  base: string;
  /** Several make a race. */
  agents: [Agent, ...Agent[]];
  approvals: ApprovalPreset | "";
  sandbox: SandboxMode;
  remote: boolean;
  check: string;
  after: string;
  limits: Limits;
  course: CourseChoice;
  plan: boolean;
  withChanges: boolean;
  names: Names;
  issue: ChosenIssue | null;
}

const draft = draftOf("new");
/** They stay for the next task, apart from any that would loosen it unnoticed. */
const chosen = cell<Partial<Choices>>({});

export function NewTask(): ReactNode {
  const { data: setup, error } = useGet("GET /setup", {});
  return (
    <>
      <PageHeader title="New task" />
      <div className="page">
        <Refusal error={error} />
        {setup && <TaskForm setup={setup} />}
      </div>
    </>
  );
}

function TaskForm({ setup }: { setup: Setup }): ReactNode {
  const [, navigate] = useLocation();
  const [params] = useSearchParams();
  const from = params.get("from") ?? undefined;
  const about = params.get("repository");
  const choices = { ...defaultsOf(setup), ...useCell(chosen), ...(about && { repository: about }) };
  const {
    repository,
    base,
    agents,
    approvals,
    sandbox,
    remote,
    check,
    after,
    limits,
    course,
    plan,
    withChanges,
    names,
    issue,
  } = choices;
  const choose = (change: Partial<Choices>): void => chosen.set({ ...chosen.get(), ...change });
  const written = useCell(draft);
  const { text, files } = written;
  const path = useSettled(repository);
  const { data: discussion, error: noDiscussion } = useGet(
    "GET /discussions/{discussion}",
    { discussion: from ?? "" },
    { enabled: from !== undefined },
  );
  const discussed = discussion && !discussion.taskIsGone && discussion.taskId;
  const { data: found, error: notFound } = useGet("GET /repository", { repository: path }, { enabled: path !== "" });
  const racing = agents.length > 1;
  const blank = text.trim() === "" && !issue;
  const message = async () => ({ repository, sandbox, prompt: text, attachments: await encodeFiles(files) });

  const refinement = useRefinement(draft, async () => ({ ...(await message()), ...agents[0] }));
  const { refine } = refinement;
  const create = useAction(async (backlog: boolean) => {
    const options = {
      ...(await message()),
      from,
      issue: issue?.wanted,
      remote,
      base: base.trim() || undefined,
      approvals: approvals || undefined,
      checks: check.trim() ? [check] : [],
      after: after ? [after] : [],
      plan,
      withChanges,
      title: names.title?.trim() || undefined,
      ...limits,
    };
    const runtimes = agents.map(entryOf);
    const [first] = racing
      ? await call("POST /races", { ...options, runtimes })
      : [
          await call("POST /tasks", {
            ...options,
            ...agents[0],
            branch: names.branch?.trim() || undefined,
            review: course.review || undefined,
            deliver: course.deliver === "none" ? undefined : course.deliver,
            backlog,
          }),
        ];
    clearIfStill(draft, written);
    chosen.set({ repository, remote, agents: [agents[0]] });
    navigate(backlog ? "/" : `/tasks/${first?.id}${racing ? "/race" : ""}`);
  }, "inline");

  return (
    <Form className="stack new-task" onSubmit={() => create.run(false)}>
      <PromptBox
        label="Prompt"
        draft={draft}
        placeholder={issue ? "Anything to add?" : "What should the agent do?"}
        scope={found && { repository: found.path, runtime: agents[0].runtime }}
        rows={7}
        autoFocus
        readOnly={refine.pending}
      >
        <Tick checked={plan} onChange={(checked) => choose({ plan: checked })}>
          Plan first
        </Tick>
        <IssueButton repository={found?.path} onChange={(value) => choose({ issue: value })} />
        <RefineButtons {...refinement} disabled={text.trim() === "" || !agents[0].runtime} />
      </PromptBox>
      {issue && <IssueLine issue={issue} onChange={(value) => choose({ issue: value })} />}
      {from && (
        <p className="muted">
          The agent also gets <Link href={`/discussions/${encodeURIComponent(from)}`}>the discussion</Link>
          {discussed && !base && !after && (
            <>
              , and starts from the files of <Link href={`/tasks/${discussed}`}>task {discussed}</Link> unless they are
              merged
            </>
          )}
          .
        </p>
      )}
      <Refusal error={noDiscussion} />
      <Refusal error={refine.error} />
      <div className="fields" data-first-wide>
        <PickField
          label="Repository"
          other="Another folder…"
          disabled={Boolean(about)}
          required
          placeholder="~/code/shop"
          choices={setup.repositories.map((value) => ({ value, label: value }))}
          value={repository}
          onChange={(value) => choose({ repository: value, base: "", issue: null })}
        />
        <PickField
          label="Base"
          other="A tag or a commit…"
          choices={[
            { value: "", label: found?.branch ?? "HEAD" },
            ...(found?.branches ?? []).flatMap((value) => (value === found?.branch ? [] : { value, label: value })),
          ]}
          value={base}
          onChange={(value) => choose({ base: value })}
        />
      </div>
      {notFound && (
        <p className="muted">
          <Sentence text={notFound.message} />
        </p>
      )}
      {setup.cluster && (
        <Tick checked={remote} onChange={(checked) => choose({ remote: checked })}>
          Run it on a worker
        </Tick>
      )}
      {agents.map((agent, position) => (
        <AgentPicker
          // biome-ignore lint/suspicious/noArrayIndexKey: two entrants may be alike, and a picker holds no state.
          key={position}
          label={racing ? `Runtime ${position + 1}` : "Runtime"}
          {...{ agent, remote }}
          withEffort={!racing}
          onChange={(changed) => choose({ agents: agents.with(position, changed) as Choices["agents"] })}
        >
          {racing && (
            <IconButton
              label={`Take runtime ${position + 1} out of the race`}
              icon={X}
              onClick={() => choose({ agents: agents.toSpliced(position, 1) as Choices["agents"] })}
            />
          )}
        </AgentPicker>
      ))}
      <div className="fields">
        <SelectField
          label="Approvals"
          value={approvals}
          onChange={(value) => choose({ approvals: value as ApprovalPreset })}
          choices={[
            ...(setup.defaults.approvals ? [] : [{ value: "", label: "Allow what a sandbox contains, else ask" }]),
            ...PRESET_CHOICES,
          ]}
        />
        <SelectField
          label="Sandbox"
          value={sandbox}
          disabled={!may("widen")}
          onChange={(value) => choose({ sandbox: value as SandboxMode })}
          choices={SANDBOX_MODES.map((value) => ({ value, label: SANDBOXES[value] }))}
        />
        <TextField
          label={found?.checks.length ? `Check, besides ${found.checks.join(", ")}` : "Check"}
          placeholder={may("check") ? "A shell command" : "Not from a paired device"}
          disabled={!may("check")}
          value={check}
          onChange={(value) => choose({ check: value })}
        />
      </div>
      <MoreOptions
        repository={found?.path}
        {...{ after, limits, course, names, withChanges, racing }}
        onChange={choose}
      />
      {sandbox === "off" && !remote && (
        <Notice
          tone="warn"
          message="Without a sandbox the agent has your rights. It can read your files and this board's token, and so decide its own requests."
        />
      )}
      <Refusal error={create.error} />
      <footer>
        <Button look="quiet" icon={Flag} onClick={() => choose({ agents: [...agents, { runtime: "" }] })}>
          Race another runtime
        </Button>
        {!racing && (
          <Button
            disabled={blank || create.pending || refine.pending}
            onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && create.run(true)}
          >
            Save to backlog
          </Button>
        )}
        <Button
          type="submit"
          look="primary"
          keys={`${MOD} ↵`}
          disabled={blank || refine.pending}
          pending={create.pending}
        >
          {racing ? "Start the race" : "Start"}
        </Button>
      </footer>
    </Form>
  );
}

function defaultsOf(setup: Setup): Choices {
  const { repositories, defaults } = setup;
  return {
    repository: repositories[0] ?? "",
    base: "",
    agents: [usualAgent(setup)],
    approvals: defaults.approvals ?? "",
    sandbox: may("widen") ? defaults.sandbox : "required",
    remote: false,
    check: "",
    after: "",
    limits: {},
    course: { review: "", deliver: "none" },
    plan: false,
    withChanges: false,
    names: {},
    issue: null,
  };
}
