import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import {
  describePlace,
  type ForgeCheck,
  type ForgeComment,
  isOpen,
  type PullRequest,
} from "../../src/model/pull-request.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button, Tick } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { WebLink } from "../ui/markdown.tsx";
import { Exact } from "../ui/output.tsx";
import { Status, type Tone } from "../ui/status.tsx";
import type { DialogProps } from "./dialogs.tsx";

/** Green is kept for what Belay verified itself. */
const TONES: Record<ForgeCheck["status"], Tone> = {
  pending: "waiting",
  passed: "plain",
  failed: "bad",
  skipped: "plain",
};

/** What the forge says: CI, reviews and comments. */
export function PullRequestPart({ task, pullRequest }: { task: TaskDetail; pullRequest: PullRequest }): ReactNode {
  const { url, state, forge = "the forge", comments = [] } = pullRequest;
  return (
    <>
      <p className="lined">
        <WebLink href={url} />{" "}
        <span className="muted">
          · {state}, says {forge}
        </span>
      </p>
      <Standing task={task} pullRequest={pullRequest} />
      {comments.map((comment) => (
        <CommentView key={comment.id} {...{ task, comment }} maySend={isOpen(pullRequest)} />
      ))}
    </>
  );
}

export function MergeOnForgeDialog({ task: current, onClose }: DialogProps): ReactNode {
  // As it was when the person chose to merge it. The server refuses any other tree.
  const [{ id: task, tree }] = useState(current);
  const pullRequest = current.delivery?.pullRequest;
  const [squash, setSquash] = useState(false);
  const action = useAction(async () => {
    await call("POST /tasks/{task}/pr", { task, tree: tree ?? undefined, merge: true, ready: true, squash });
    onClose();
  }, "inline");
  return (
    <ActionModal
      title={`Merge the pull request on ${pullRequest?.forge ?? "the forge"}`}
      verb="Merge"
      {...{ action, onClose }}
    >
      {pullRequest && <Standing task={current} pullRequest={pullRequest} />}
      {pullRequest?.state === "draft" && <p className="muted">It is a draft, and is first marked as ready.</p>}
      <Tick checked={squash} onChange={setSquash}>
        Make one commit of it
      </Tick>
    </ActionModal>
  );
}

function Standing({ task: { delivery }, pullRequest }: { task: TaskDetail; pullRequest: PullRequest }): ReactNode {
  const { head, checks, review, reviews = [] } = pullRequest;
  if (delivery?.state !== "merged" && head !== delivery?.commit)
    return <Status tone="warn">It is at another commit than Belay pushed.</Status>;
  return (
    <>
      {checks.length === 0 && <p className="muted">CI has reported nothing.</p>}
      {checks.map(({ name, status, url }) => (
        <Status key={`${name} ${url}`} tone={TONES[status]} icon={status === "passed" ? Check : undefined}>
          <WebLink href={url ?? undefined}>{safeLine(name)}</WebLink> {status}
        </Status>
      ))}
      {review === "required" && <Status tone="waiting">It needs a review</Status>}
      {reviews.map(({ author, verdict }) => (
        <Status
          key={author}
          tone={verdict === "approved" ? "plain" : "bad"}
          icon={verdict === "approved" ? Check : undefined}
        >
          {safeLine(author)} {verdict === "approved" ? "approved" : "asks for changes"}
        </Status>
      ))}
    </>
  );
}

function CommentView({
  task,
  comment,
  maySend,
}: {
  task: TaskDetail;
  comment: ForgeComment;
  maySend: boolean;
}): ReactNode {
  const { id, handle, author, trusted, settled, place, text, url } = comment;
  const send = useAction(() => call("POST /tasks/{task}/send", { task: task.id, prComments: [handle] }));
  const isSent = task.sentComments.includes(id);
  const goesByItself = trusted && task.course?.follow;
  return (
    <figure className="note" aria-label={`Comment by ${safeLine(author)}`}>
      <figcaption>
        <WebLink href={url ?? undefined}>{safeLine(author)}</WebLink>{" "}
        <span className="muted">
          {[
            place && safeLine(describePlace(place)),
            !trusted && "cannot write to the repository",
            isSent && "sent to the agent",
          ]
            .filter(Boolean)
            .join(" · ")}
        </span>
      </figcaption>
      {/* As plain text, since Markdown could hide what the agent would read. */}
      {trusted ? <p className="lined">{safe(text)}</p> : <Exact text={text} />}
      {maySend && !settled && !isSent && !goesByItself && (
        <p className="next-step">
          <Button needs="decide" pending={send.pending} onClick={() => send.run()}>
            Send it to the agent
          </Button>
        </p>
      )}
    </figure>
  );
}
