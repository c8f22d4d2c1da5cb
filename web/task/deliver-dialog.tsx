import { type ReactNode, useState } from "react";
import { abridge } from "../../src/model/abridge.ts";
import { errorCode } from "../../src/model/error.ts";
import { describeConcern } from "../../src/model/evidence.ts";
import { isOpen } from "../../src/model/pull-request.ts";
import { count, safeLine } from "../../src/model/wording.ts";
import { may } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { useGet } from "../api/queries.ts";
import { TextArea, TextField, Tick } from "../ui/controls.tsx";
import { ActionModal } from "../ui/dialog.tsx";
import { Exact } from "../ui/output.tsx";
import { useSettled } from "../ui/settled.ts";
import { Lines, Notice, Refusal, Status } from "../ui/status.tsx";
import type { DialogProps } from "./dialogs.tsx";
import { ChecksStatus, ConflictStatus, ReviewStatus } from "./facts.tsx";

const LISTED_COMMITS = 5;
const KINDS = {
  merge: { title: "Merge", verb: "Merge" },
  pr: { title: "Push, and open a pull request", verb: "Push" },
  accept: { title: "Accept these files", verb: "Accept" },
};

export function DeliverDialog({ kind, task: current, onClose }: DialogProps & { kind: keyof typeof KINDS }): ReactNode {
  // As it was when the person chose to deliver it. The server refuses any other tree.
  const [task] = useState(current);
  const unsent = useGet("GET /tasks/{task}/comments", { task: task.id }).data?.length ?? 0;
  const [into, setInto] = useState(task.target ?? "");
  const [squash, setSquash] = useState(false);
  const { data: outlook, error } = useGet(
    "GET /tasks/{task}/outlook",
    { task: task.id, into: useSettled(into.trim()) || undefined, squash },
    { staleTime: "static", placeholderData: (earlier) => earlier },
  );
  // Undefined until the person changes what is proposed.
  const [message, setMessage] = useState<string>();
  const [title, setTitle] = useState<string>();
  const [summary, setSummary] = useState<string>();
  const [verify, setVerify] = useState(true);
  const [ready, setReady] = useState(false);
  const [follow, setFollow] = useState(false);
  const { commits: kept = [], makesCommit = true } = outlook ?? {};
  const [objection, setObjection] = useState<string>();
  const [force, setForce] = useState(false);
  // People may have renamed one that is open.
  const proposed = task.delivery?.pullRequest && isOpen(task.delivery.pullRequest) ? undefined : outlook?.title;
  const action = useAction(async () => {
    const accepted = { task: task.id, tree: task.tree ?? undefined, force };
    try {
      if (kind === "accept") await call("POST /tasks/{task}/accept", accepted);
      else
        await call(`POST /tasks/{task}/${kind}`, {
          ...accepted,
          verify,
          squash,
          into: into.trim() || undefined,
          message: message?.trim() || undefined,
          ...(kind === "pr" && { title: (title ?? proposed)?.trim() || undefined, body: summary, ready, follow }),
        });
      onClose();
    } catch (error) {
      if (errorCode(error) !== "evidence-refuses") throw error;
      setObjection((error as Error).message);
    }
  }, "inline");
  return (
    <ActionModal {...KINDS[kind]} {...{ action, onClose }} danger={force}>
      <p className="marks">
        {outlook && (
          <span>
            {count(outlook.changes.length, "file")} <Lines {...outlook.lines} />
          </span>
        )}
        <ConflictStatus task={task} />
        <ChecksStatus task={task} />
        <ReviewStatus task={task} />
      </p>
      <Refusal error={error} />
      {task.concerns?.map(describeConcern).map((concern) => (
        <Status key={concern} tone="warn">
          {safeLine(concern)}
        </Status>
      ))}
      {unsent > 0 && <Status tone="warn">You have not sent {count(unsent, "line comment")}.</Status>}
      {kind !== "accept" && (
        <>
          <TextField label="Into the branch" required value={into} onChange={setInto} />
          {kind === "pr" && (
            <TextField label="Title" placeholder="As it is" value={title ?? proposed ?? ""} onChange={setTitle} />
          )}
          {kept.length > 0 && (
            <figure>
              <figcaption className="muted">It keeps the task's {count(kept.length, "commit")}</figcaption>
              <Exact text={abridge(kept, LISTED_COMMITS).join("\n")} />
            </figure>
          )}
          {makesCommit && (
            <TextArea
              label={`Commit message${kept.length > 0 ? " for the rest" : ""}${outlook?.isClaimed && message === undefined ? ", as the agent proposed it" : ""}`}
              rows={3}
              value={message ?? outlook?.message ?? ""}
              onChange={setMessage}
            />
          )}
          {kind === "pr" && task.claims?.summary && (
            <TextArea
              label="Summary, as the agent proposed it"
              value={summary ?? task.claims.summary}
              onChange={setSummary}
            />
          )}
          <Tick checked={squash} onChange={setSquash}>
            Make one commit, in place of the task's own
          </Tick>
          {may("widen") && (
            <Tick checked={verify} onChange={setVerify}>
              Run the hooks
            </Tick>
          )}
          {kind === "pr" && (
            <>
              <Tick checked={ready} onChange={setReady}>
                Ready for review, and no draft
              </Tick>
              <Tick checked={follow} onChange={setFollow}>
                Follow it: return CI failures and review comments to the agent
              </Tick>
            </>
          )}
        </>
      )}
      {objection && (
        <div role="alert">
          <Notice tone="bad" message={objection}>
            {may("force") ? (
              <Tick checked={force} onChange={setForce}>
                Go on anyway, which is recorded
              </Tick>
            ) : (
              <p className="muted">A paired device cannot force a delivery.</p>
            )}
          </Notice>
        </div>
      )}
    </ActionModal>
  );
}
