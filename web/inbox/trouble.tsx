import type { ReactNode } from "react";
import type { Card } from "../../src/model/board.ts";
import { nextSteps } from "../../src/model/next.ts";
import { safeLine } from "../../src/model/wording.ts";
import { may, useMay, WhyNot } from "../api/access.tsx";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { TROUBLES } from "../task/facts.tsx";
import { HaltNotice } from "../task/standstill.tsx";
import { useCommands } from "../ui/commands.ts";
import { Button } from "../ui/controls.tsx";
import { Output } from "../ui/output.tsx";
import { Notice, Refusal } from "../ui/status.tsx";
import { toasts } from "../ui/toasts.tsx";
import { useDeciding } from "./deciding.ts";

export function TroubleView({ card: { id, title, trouble } }: { card: Card }): ReactNode {
  const { data: task } = useGet("GET /tasks/{task}/detail", { task: id });
  const { data: logs } = useGet("GET /tasks/{task}/check-output", { task: id });
  const decide = useDeciding(
    trouble?.runId ?? "",
    async ({ step, done }: { step(): Promise<unknown>; done: string }) => {
      await step();
      toasts.add({ title: `${done}: ${safeLine(title)}` });
    },
  );
  const mayWork = useMay()("work");
  // A halt names its own next step.
  const steps = task && mayWork && trouble?.kind !== "halted" ? nextSteps(task) : [];
  const remedy = steps.includes("retry")
    ? {
        label: trouble?.kind === "recovery-required" ? "Send it again" : "Retry",
        done: "Sent again",
        step: () => call("POST /tasks/{task}/retry", { task: id }),
      }
    : steps.includes("send-failed-checks") && {
        label: "Send the failures to the agent",
        done: "Sent the failures",
        step: () => call("POST /tasks/{task}/send", { task: id, failedChecks: true }),
      };
  const dismiss = (): void =>
    decide.run({
      done: "Dismissed",
      step: () => call("PUT /tasks/{task}/dismissed", { task: id, run: trouble?.runId ?? "" }),
    });
  useCommands("Failure", [
    remedy && { label: remedy.label, keys: "t", run: () => decide.run(remedy) },
    may("annotate") && { label: "Dismiss", keys: "e", run: dismiss },
  ]);
  if (!trouble) return null;
  const failed = logs?.filter(({ name }) =>
    task?.checks.some((check) => check.name === name && check.status === "failed"),
  );
  return (
    <section className="request" aria-label="Failure">
      <header>
        <h2>{TROUBLES[trouble.kind]}</h2>
      </header>
      <div className="stack">
        {trouble.kind === "checks-failed" ? (
          failed?.map(({ name, output }) => (
            <figure key={name}>
              <figcaption>{safeLine(name)}</figcaption>
              <Output text={output} />
            </figure>
          ))
        ) : trouble.kind === "halted" ? (
          <HaltNotice halt={trouble} />
        ) : (
          <Notice tone="bad" {...trouble} />
        )}
      </div>
      {!mayWork && <WhyNot />}
      <Refusal error={decide.error} />
      <footer>
        {remedy && (
          <Button look="primary" keys="t" disabled={!decide.ready} onClick={() => decide.run(remedy)}>
            {remedy.label}
          </Button>
        )}
        {task && (
          <Button needs="annotate" keys="e" disabled={!decide.ready} onClick={dismiss}>
            Dismiss
          </Button>
        )}
      </footer>
    </section>
  );
}
