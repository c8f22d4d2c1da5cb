import type { ReactNode } from "react";
import type { ApprovalSubject, Decision, Request } from "../../src/model/request.ts";
import { MOD, useCommands } from "../ui/commands.ts";
import { Button } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Refusal } from "../ui/status.tsx";
import type { Deciding } from "./deciding.ts";
import { useReason } from "./reason.ts";

export function PlanRequest({
  request,
  decide,
  isAbove,
}: {
  /** The conversation shows the plan already. */
  isAbove: boolean;
  request: Request & ApprovalSubject;
  decide: Deciding<[Decision]>;
}): ReactNode {
  const comments = useReason(request);
  const hasComments = comments.text.trim() !== "";
  const build = (): void => decide.run({ type: "approve" });
  useCommands("Request", [!hasComments && { label: "Build the plan", keys: "a", run: build }]);
  return (
    <Form onSubmit={() => decide.run(comments.rejection())}>
      <header>
        <h2>{request.title}</h2>
        <span className="muted">The agent's proposal. Nothing has been changed.</span>
      </header>
      {!isAbove && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard.
        <div className="stack" tabIndex={0}>
          <Markdown text={request.plan ?? ""} />
        </div>
      )}
      <textarea
        aria-label="Comments on the plan"
        placeholder="What should be different?"
        className="brief"
        rows={1}
        value={comments.text}
        onChange={({ target }) => comments.set(target.value)}
      />
      <Refusal error={decide.error} />
      <footer>
        {/* An approval carries no words, so comments would be lost with it. */}
        <Button look="primary" keys="a" disabled={!decide.ready || hasComments} onClick={build}>
          Build it
        </Button>
        <Button type="submit" keys={`${MOD} ↵`} disabled={!decide.ready || !hasComments}>
          Send it back
        </Button>
        <div className="other-choices">
          <Button look="quiet" disabled={!decide.ready || hasComments} onClick={() => decide.run({ type: "reject" })}>
            Drop the plan
          </Button>
        </div>
      </footer>
    </Form>
  );
}
