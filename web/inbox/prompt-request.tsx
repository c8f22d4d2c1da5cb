import type { ReactNode } from "react";
import type { ApprovalSubject, Decision, Request } from "../../src/model/request.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useCommands } from "../ui/commands.ts";
import { Button } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Exact } from "../ui/output.tsx";
import { Refusal } from "../ui/status.tsx";
import type { Deciding } from "./deciding.ts";

/** A stranger's words are shown exactly, since Markdown could hide what the agent would read. */
export function PromptRequest({
  request,
  decide,
}: {
  request: Request & ApprovalSubject;
  decide: Deciding<[Decision]>;
}): ReactNode {
  const send = (): void => decide.run({ type: "approve" });
  const reject = (): void => decide.run({ type: "reject" });
  useCommands("Request", [
    { label: "Send it to the agent", keys: "a", run: send },
    { label: "Do not send it", keys: "r", run: reject },
  ]);
  return (
    <Form onSubmit={reject}>
      <header>
        <h2>{safeLine(request.title)}</h2>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard. */}
      <div className="stack" tabIndex={0}>
        <Exact text={request.prompt ?? ""} />
      </div>
      <Refusal error={decide.error} />
      <footer>
        <Button look="primary" keys="a" disabled={!decide.ready} onClick={send}>
          Send it
        </Button>
        <Button type="submit" keys="r" disabled={!decide.ready}>
          Do not send it
        </Button>
      </footer>
    </Form>
  );
}
