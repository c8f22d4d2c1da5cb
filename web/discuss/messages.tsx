import { Paperclip } from "lucide-react";
import type { ReactNode } from "react";
import {
  type DiscussionMessage,
  describeStance,
  isCorrected,
  isCritic,
  openConcern,
} from "../../src/model/discussion.ts";
import { isEnded } from "../../src/model/task.ts";
import { splitBlocks } from "../../src/model/transcript/blocks.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { entryOf } from "../compose/agent-picker.tsx";
import { STATES, useRuntimeName } from "../task/facts.tsx";
import { Button } from "../ui/controls.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice, Status } from "../ui/status.tsx";

export const ROLES: Record<DiscussionMessage["role"], string> = {
  user: "You",
  agent: "",
  lead: "Lead",
  skeptic: "Skeptic",
  verifier: "Verifier",
  correction: "The lead's correction",
};

export function speakerOf({ runtime, model }: DiscussionMessage): string {
  return entryOf({ runtime: runtime ?? "", model: model ?? undefined });
}

interface RoundProps {
  messages: DiscussionMessage[];
  over: boolean;
  /** Offers the question once more, for a speaker that did not answer. */
  onAskAgain: ((message: DiscussionMessage) => void) | undefined;
}

/** One question and all that was said to it. Those who spoke at once stand side by side. */
export function Round({ messages, over, onAskAgain }: RoundProps): ReactNode {
  const corrected = isCorrected(messages);
  const concern = over && openConcern(messages);
  const rows = Map.groupBy(messages, ({ role }) => (isCritic(role) ? "critics" : role));
  return (
    <div className="stack round">
      {[...rows].map(([row, said]) =>
        row === "user" ? (
          <div key={row} className="prompt">
            <b>You</b>
            <p className="lined">{safe(said[0]?.text.trim() ?? "")}</p>
            {said[0]?.attachments[0] && (
              <Status tone="plain" icon={Paperclip}>
                {safeLine(said[0].attachments.join(", "))}
              </Status>
            )}
          </div>
        ) : (
          <div key={row} className="abreast">
            {said.map((message, position) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: two speakers may be alike.
              <Message key={position} {...{ message, onAskAgain }} superseded={corrected && message.role === "lead"} />
            ))}
          </div>
        ),
      )}
      {concern && <Notice tone="warn" message={concern} />}
    </div>
  );
}

function Message({
  message,
  superseded,
  onAskAgain,
}: { message: DiscussionMessage; superseded: boolean } & Pick<RoundProps, "onAskAgain">): ReactNode {
  const { role, runtime, model, text, state, error, critique } = message;
  const name = safeLine([useRuntimeName()(runtime ?? ""), model].filter(Boolean).join(" "));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard.
    <article aria-label={`${ROLES[role]} ${name}`.trim()} tabIndex={0}>
      <header>
        <b>{ROLES[role] || name}</b>
        <span className="muted clip">{ROLES[role] && name}</span>
        {state !== "completed" && (
          <Status tone={!isEnded(state) ? "busy" : error ? "bad" : "plain"}>{STATES[state]}</Status>
        )}
        {superseded && <Status tone="stale">corrected below</Status>}
        {critique && <Status tone={critique.verdict === "passed" ? "plain" : "warn"}>{describeStance(message)}</Status>}
      </header>
      {!isCritic(role) &&
        splitBlocks({ lead: "", text }).map((block, position) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: text is only ever added at the end.
          <Markdown key={position} text={block.lead + block.text} />
        ))}
      {critique?.verdict === "inconclusive" ? (
        <details>
          <summary>What it said</summary>
          <p className="lined">{safe(critique.summary)}</p>
        </details>
      ) : (
        critique && <Markdown text={critique.summary} />
      )}
      {critique?.findings.map(({ severity, title, explanation, path, line }) => (
        <div key={`${title} ${explanation}`} className="concern">
          <p>
            <span className="muted">{severity}</span> <b>{safeLine(title)}</b>
          </p>
          <Markdown text={explanation} />
          {path && (
            <code className="muted">
              {safeLine(path)}
              {line && `:${line}`}
            </code>
          )}
        </div>
      ))}
      {state === "completed" && text.trim() === "" && <p className="muted">It gave no answer.</p>}
      {error && <Notice tone="bad" {...error} next={undefined} />}
      {onAskAgain && (state !== "completed" || text.trim() === "") && (
        <p>
          <Button onClick={() => onAskAgain(message)}>Ask it again…</Button>
        </p>
      )}
    </article>
  );
}
