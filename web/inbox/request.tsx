import { useState } from "react";
import { capitalized } from "../../src/model/wording.ts";
import { draftAbout, usingUp } from "../compose/draft.ts";
import { MOD } from "../ui/commands.ts";
import { TextArea } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { toasts } from "../ui/toasts.tsx";
import { PlanRequest } from "./plan-request.tsx";
import { PromptRequest } from "./prompt-request.tsx";
import { useReason } from "./reason.ts";
import "./request.css";
import type { ReactNode } from "react";
import { type ApprovalSubject, type Decision, explicitOptions, type Request } from "../../src/model/request.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { may, useMay, WhyNot } from "../api/access.tsx";
import { call } from "../api/client.ts";
import { refresh, useGet } from "../api/queries.ts";
import { useCommands } from "../ui/commands.ts";
import { Button } from "../ui/controls.tsx";
import { Exact, ProposedDiff } from "../ui/output.tsx";
import { Notice, Refusal } from "../ui/status.tsx";
import { type Deciding, useDeciding } from "./deciding.ts";
import { Questions } from "./questions.tsx";

const CONFIRMED_LENGTH = 120;
const CLASSES: Record<ApprovalSubject["actionClass"], string> = {
  shell: "Run a command",
  filesystem: "Use files",
  network: "Use the network",
  tool: "Use a tool",
};

/** Give it the request's id as its key. `lastSaid` is the end of the conversation, if that is on screen too. */
export function RequestView({ request, lastSaid }: { request: Request; lastSaid?: string | undefined }): ReactNode {
  const mayDecide = useMay()("decide");
  const deciding = useDeciding(request.id, async (decision: Decision) => {
    const send = (): Promise<Request> =>
      call("POST /requests/{request}/decision", { request: request.id, decision }).finally(() =>
        refresh(null, "GET /inbox"),
      );
    const decided = await (decision.type === "reject" ? usingUp(draftAbout(request.taskId, request.id), send) : send());
    toasts.add({ title: describeDecision(decided) });
  });
  const decide = mayDecide ? deciding : { ...deciding, ready: false, run() {} };
  return (
    <section className="request" aria-label="Request">
      {request.kind !== "approval" ? (
        <Questions {...{ request, decide }} />
      ) : request.prompt ? (
        <PromptRequest {...{ request, decide }} />
      ) : request.plan ? (
        <PlanRequest {...{ request, decide }} isAbove={Boolean(lastSaid && request.plan.endsWith(lastSaid))} />
      ) : (
        <Approval {...{ request, decide }} />
      )}
      {!mayDecide && <WhyNot />}
    </section>
  );
}

function describeDecision(request: Request): string {
  const what =
    request.kind !== "approval"
      ? request.title
      : request.plan
        ? "the plan"
        : request.prompt
          ? "the issue's text"
          : (request.action.command ?? request.title);
  return `${capitalized(request.status)}: ${safeLine(what).slice(0, CONFIRMED_LENGTH).toWellFormed()}`;
}

function Approval({
  request,
  decide,
}: {
  request: Request & ApprovalSubject;
  decide: Deciding<[Decision]>;
}): ReactNode {
  const { taskId, title, action, actionClass, risk, objection, options } = request;
  const { command, cwd, diffs, paths, urls, input } = action;
  const worktree = useGet("GET /tasks/{task}/brief", { task: taskId }).data?.worktree ?? null;
  const others = [...paths.filter((path) => !diffs.some((diff) => diff.path === path)), ...urls];
  const once = options.some(({ effect, remembered }) => effect === "allow" && !remembered);
  // A choice that lasts is made on Belay's own machine.
  const choices = explicitOptions(options).filter(({ remembered }) => !remembered || may("widen"));
  const approve = () => decide.run({ type: "approve" });
  const reason = useReason(request);
  const [explains, setExplains] = useState(reason.text !== "");
  const reject = () => decide.run(reason.rejection());
  useCommands("Request", [
    once && { label: "Approve", keys: "a", run: approve },
    { label: "Reject", keys: "r", run: reject },
    { label: "Reject, and say why", keys: "w", run: () => setExplains(true) },
  ]);
  return (
    <Form onSubmit={reject}>
      <header>
        <h2>{command === null ? safe(title) : CLASSES.shell}</h2>
        <span className="muted">
          {command === null && `${CLASSES[actionClass]} · `}
          {risk} risk
        </span>
      </header>
      <div className="stack">
        {objection && <Notice tone="warn" message={`Only you can allow this: ${objection}.`} />}
        {command !== null && <Exact text={command} />}
        {cwd !== null && cwd !== worktree && (
          <p className="muted">
            In <code>{safeLine(cwd)}</code>
          </p>
        )}
        {diffs.map((diff) => (
          <ProposedDiff key={diff.path} {...{ diff, worktree }} />
        ))}
        {others.length > 0 && <Exact text={others.map(safeLine).join("\n")} />}
        {input !== null && (
          <details open={command === null && diffs.length === 0}>
            <summary>The agent's exact input</summary>
            <Exact text={typeof input === "string" ? input : JSON.stringify(input, null, 2)} />
          </details>
        )}
      </div>
      {explains && (
        <TextArea label="What should the agent do instead?" autoFocus value={reason.text} onChange={reason.set} />
      )}
      <Refusal error={decide.error} />
      <footer>
        {once && (
          <Button look="primary" keys="a" disabled={!decide.ready} onClick={approve}>
            Approve
          </Button>
        )}
        <Button type="submit" keys={explains ? `${MOD} ↵` : "r"} disabled={!decide.ready}>
          Reject
        </Button>
        <div className="other-choices">
          {!explains && (
            <Button look="quiet" needs="decide" keys="w" onClick={() => setExplains(true)}>
              Say why…
            </Button>
          )}
          {request.host && (
            <Button
              look="quiet"
              needs="widen"
              disabled={!decide.ready}
              onClick={() => decide.run({ type: "approve", always: true })}
            >
              Always allow in this repository
            </Button>
          )}
          {choices.map(({ id, label, effect, remembered }) => (
            <Button
              key={id}
              look="quiet"
              disabled={!decide.ready}
              onClick={() => decide.run({ type: effect === "reject" ? "reject" : "approve", option: id })}
            >
              <span className="clip">{safeLine(label)}</span>
              <span className="muted">
                {effect === "unknown" ? "(effect unknown)" : remembered && "(the agent stops asking)"}
              </span>
            </Button>
          ))}
        </div>
      </footer>
    </Form>
  );
}
