import { Menu } from "@base-ui/react/menu";
import { Ellipsis } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";
import type { Right } from "../../src/model/actor.ts";
import type { TaskDetail } from "../../src/model/board.ts";
import { nextSteps, type Suggestion } from "../../src/model/next.ts";
import { isOpen } from "../../src/model/pull-request.ts";
import { count } from "../../src/model/wording.ts";
import { may, useMay } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, IconButton } from "../ui/controls.tsx";
import { download } from "../ui/download.ts";
import { toasts } from "../ui/toasts.tsx";
import { saveEdit } from "./backlog.tsx";
import { ControlsDialog } from "./controls-dialog.tsx";
import { DeliverDialog } from "./deliver-dialog.tsx";
import { type DialogProps, ForkDialog, RemoveDialog, ReviewDialog } from "./dialogs.tsx";
import { useConflicts } from "./facts.tsx";
import { MergeOnForgeDialog } from "./pull-request.tsx";
import { SettingsDialog } from "./settings-dialog.tsx";
import { StepInDialog } from "./step-in-dialog.tsx";
import { sendUnsent } from "./unsent.tsx";

type Name =
  | Suggestion
  | "accept"
  | "fork"
  | "update"
  | "prove"
  | "renew"
  | "enter"
  | "set"
  | "discuss"
  | "land"
  | "pursue"
  | "ready";

/** Each begins a part of the menu. */
const PARTED: Name[] = ["check", "merge", "update", "set", "rm"];

/** The right that an action needs, where that is not `work`. */
const NEEDS: Partial<Record<Name, Right>> = {
  decide: "decide",
  accept: "decide",
  controls: "decide",
  merge: "deliver",
  pr: "deliver",
  land: "deliver",
  ready: "deliver",
  pursue: "deliver",
  enter: "widen",
  rm: "discard",
  receipt: "read",
};

/** It either happens at once, or asks first. */
interface TaskAction {
  label: string;
  keys?: string;
  offered: boolean;
  perform?(): unknown;
  dialog?(props: DialogProps): ReactNode;
}

/** One clear next action, the other steps that make sense now, and all the rest in a menu. */
export function TaskActions({ task }: { task: TaskDetail }): ReactNode {
  const [path, navigate] = useLocation();
  const [asking, setAsking] = useState<Name>();
  const action = useAction(async (each: TaskAction) => each.perform?.());
  // A stop must not wait for whatever else is pending.
  const stopping = useAction(async (each: TaskAction) => each.perform?.());
  const behind = useConflicts().some((conflict) => conflict.taskId === task.id && conflict.with === null);
  const steps = nextSteps(task).flatMap((step): Name[] =>
    step === "follow" ? ["land", step] : [behind && step === "merge" ? "update" : step],
  );
  const mayHere = useMay();
  // A task that is not confined can still be stopped.
  const isAllowed = (name: Name): boolean => (name === "stop" ? may("work") : mayHere(NEEDS[name] ?? "work"));
  const actions = actionsOf(task, steps, { path, navigate });
  const offered = (Object.entries(actions) as [Name, TaskAction][])
    .filter(([name, each]) => each.offered && isAllowed(name))
    .map(([name, each]) => ({
      ...each,
      name,
      run: () => (each.dialog ? setAsking(name) : (name === "stop" ? stopping : action).run(each)),
    }));
  const next = steps.flatMap(
    (step) => offered.find(({ name }) => name === step && !["rm", "send", "receipt"].includes(name)) ?? [],
  );
  const Dialog = asking && actions[asking]?.dialog;
  useCommands("Task", offered);
  return (
    <div className="task-actions">
      {next.toReversed().map(({ name, label, run }) => (
        <Button
          key={name}
          look={name === next[0]?.name && name !== "stop" && !task.course?.halt ? "primary" : undefined}
          pending={name === "stop" ? stopping.pending : action.pending && name === next[0]?.name}
          onClick={run}
        >
          {label}
        </Button>
      ))}
      {offered.length > next.length && (
        <Menu.Root>
          <Menu.Trigger render={<IconButton label="More actions" icon={Ellipsis} />} />
          <Menu.Portal>
            <Menu.Positioner align="end" sideOffset={4} className="floating">
              <Menu.Popup className="menu">
                {offered
                  .filter((each) => !next.includes(each))
                  .map(({ name, label, run }) => (
                    <Menu.Item key={name} data-parted={PARTED.includes(name) || undefined} onClick={run}>
                      {label}
                    </Menu.Item>
                  ))}
              </Menu.Popup>
            </Menu.Positioner>
          </Menu.Portal>
        </Menu.Root>
      )}
      {asking && Dialog && <Dialog task={task} onClose={() => setAsking(undefined)} />}
    </div>
  );
}

const MergeDialog = (props: DialogProps): ReactNode => <DeliverDialog kind="merge" {...props} />;
const PullRequestDialog = (props: DialogProps): ReactNode => <DeliverDialog kind="pr" {...props} />;
const AcceptDialog = (props: DialogProps): ReactNode => <DeliverDialog kind="accept" {...props} />;

function actionsOf(
  { id: task, busy, worktree, changes, commands, phase, target, run, delivery, messages, course }: TaskDetail,
  steps: Name[],
  { path, navigate }: { path: string; navigate(path: string): void },
): Partial<Record<Name, TaskAction>> {
  const idle = !busy && worktree !== null;
  const undelivered = idle && changes.length > 0 && (delivery?.state !== "merged" || delivery.stale);
  const request =
    idle && !delivery?.stale && delivery?.pullRequest && isOpen(delivery.pullRequest) ? delivery.pullRequest : null;
  const home = `/tasks/${task}`;
  const when = (step: Suggestion, label: string, perform: () => unknown): TaskAction => ({
    label,
    offered: steps.includes(step),
    perform,
  });
  const write = (): void => {
    navigate(home);
    setTimeout(() => document.getElementById("composer")?.focus());
  };
  return {
    start: when("start", "Start", () => saveEdit(task).then(() => call("POST /tasks/{task}/start", { task }))),
    decide: { label: "Decide", offered: steps.includes("decide") && path !== home, perform: () => navigate(home) },
    stop: {
      label: busy || !course?.follow ? "Stop" : "Stop following the pull request",
      offered: steps.includes("stop") || course !== null,
      perform: () => call("POST /tasks/{task}/stop", { task }),
    },
    retry: when("retry", run?.state === "recovery-required" ? "Send it again" : "Retry", () =>
      call("POST /tasks/{task}/retry", { task }),
    ),
    renew: when("retry", "Retry in a new conversation", () =>
      call("POST /tasks/{task}/retry", { task, newSession: true }),
    ),
    "send-failed-checks": when("send-failed-checks", "Send the failures to the agent", () =>
      call("POST /tasks/{task}/send", { task, failedChecks: true }),
    ),
    "send-findings": when("send-findings", "Send the findings to the agent", () =>
      call("POST /tasks/{task}/send", { task, findings: "all" }),
    ),
    "send-unsent": when("send-unsent", "Send what was held back", () => sendUnsent(task, messages)),
    follow: when("follow", "Refresh the pull request", () => call("POST /tasks/{task}/follow", { task })),
    send: {
      label: "Write a follow-up",
      keys: "f",
      offered: phase !== "archived" && !steps.includes("start"),
      perform: write,
    },
    check: {
      label: "Run the checks",
      offered: idle && commands.length > 0,
      perform: () => call("POST /tasks/{task}/check", { task }),
    },
    prove: {
      label: "Prove that its tests fail without it",
      offered: undelivered && commands.length > 0,
      perform: () => call("POST /tasks/{task}/check", { task, prove: true }),
    },
    review: { label: "Review…", keys: "R", offered: undelivered, dialog: ReviewDialog },
    merge: { label: "Merge…", keys: "M", offered: undelivered, dialog: MergeDialog },
    pr: { label: "Pull request…", keys: "P", offered: undelivered, dialog: PullRequestDialog },
    land: {
      label: `Merge on ${request?.forge ?? "the forge"}…`,
      offered: request !== null,
      dialog: MergeOnForgeDialog,
    },
    ready: {
      label: "Mark the pull request as ready",
      offered: request?.state === "draft",
      perform: () => call("POST /tasks/{task}/pr", { task, ready: true }),
    },
    pursue: {
      label: "Follow the pull request",
      offered: request !== null && (!course?.follow || course.halt !== null),
      perform: () => call("POST /tasks/{task}/pr", { task, follow: true }),
    },
    accept: { label: "Accept without merging…", offered: undelivered && phase !== "done", dialog: AcceptDialog },
    update: { label: `Update from ${target}`, offered: idle && target !== null, perform: () => update(task, target) },
    discuss: { label: "Discuss…", offered: worktree !== null, perform: () => navigate(`/discussions?task=${task}`) },
    fork: { label: "Fork…", offered: idle, dialog: ForkDialog },
    enter: { label: "Step in…", keys: "I", offered: worktree !== null, dialog: StepInDialog },
    set: { label: "Settings…", offered: phase !== "archived", dialog: SettingsDialog },
    controls: { label: "Model and controls…", offered: idle, dialog: ControlsDialog },
    receipt: { label: "Download the receipt", offered: !busy && run !== null, perform: () => downloadReceipt(task) },
    rm: { label: "Remove…", offered: !busy, dialog: RemoveDialog },
  };
}

async function update(task: string, target: string | null): Promise<void> {
  const { concerns = [] } = await call("POST /tasks/{task}/update", { task });
  const conflicts = concerns.filter(({ kind }) => kind === "conflict").length;
  toasts.add({
    title:
      conflicts > 0
        ? `${count(conflicts, "file")} conflicted with ${target}. The agent is resolving that.`
        : `The task is on the newest commit of ${target}.`,
  });
}

async function downloadReceipt(task: string): Promise<void> {
  download(`belay-${task}.json`, JSON.stringify(await call("GET /tasks/{task}/receipt", { task })));
}
