import { Tick } from "../ui/controls.tsx";
import { useRange } from "./range.tsx";
import "./diff.css";
import { Columns2, FileDiff, Rows2, Send } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import type { TaskDetail } from "../../src/model/board.ts";
import type { ChangedFile } from "../../src/model/diff.ts";
import { count } from "../../src/model/wording.ts";
import type { Replies } from "../../src/server/routes.ts";
import { may, useMay } from "../api/access.tsx";
import { call } from "../api/client.ts";
import { queries, useGet } from "../api/queries.ts";
import { preference, useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Empty } from "../ui/controls.tsx";
import { Refusal, Status } from "../ui/status.tsx";
import { toasts } from "../ui/toasts.tsx";
import { forgetParsedFiles, inTreeOrder } from "./lines.ts";
import { SendComments } from "./send-comments.tsx";
import { Viewer } from "./viewer.tsx";

const DIFF = "GET /tasks/{task}/diff";
const whitespace = preference("whitespace", ["shown", "hidden"]);
const layout = preference("diff", ["unified", "split"]);

export function Changes({ task }: { task: TaskDetail }): ReactNode {
  const { id, tree, baseCommit } = task;
  const ignoreWhitespace = useCell(whitespace) === "hidden";
  const { choice, picker } = useRange(task);
  const isAll = !choice.run && !choice.since;
  const isWhole = isAll && !ignoreWhitespace;
  // A finding is placed by the lines as they are now.
  const isCurrent = !choice.run || task.runs?.find((run) => run.id === choice.run)?.tree === tree;
  const { data, error } = useGet(
    DIFF,
    { task: id, ...choice, ignoreWhitespace },
    { version: [tree, baseCommit], staleTime: "static", placeholderData: (earlier) => earlier },
  );
  const { data: comments = [] } = useGet("GET /tasks/{task}/comments", { task: id });
  const files = useMemo(() => inTreeOrder(data?.files ?? []), [data]);
  useEffect(() => forgetParsedFiles, []);
  const [sending, setSending] = useState(false);
  const mayWork = useMay()("work");
  const style = useCell(layout);
  const other = style === "split" ? "unified" : "split";
  const setViewed = ({ path, version }: ChangedFile, viewed: boolean): void => {
    const show = (shown: boolean): unknown =>
      queries.setQueriesData<Replies[typeof DIFF]>(
        { queryKey: [id, DIFF] },
        (diff) =>
          diff && {
            ...diff,
            files: diff.files.map((file) => (file.version === version ? { ...file, viewed: shown } : file)),
          },
      );
    show(viewed);
    call("PUT /tasks/{task}/viewed", { task: id, path, version: viewed ? version : null }).catch((data: unknown) => {
      show(!viewed);
      toasts.add({ data });
    });
  };
  useCommands("Changes", [
    { label: `Show the diff ${other}`, keys: "s", run: () => layout.set(other) },
    {
      label: `${ignoreWhitespace ? "Show" : "Hide"} changes of white space`,
      keys: "x",
      run: () => whitespace.set(ignoreWhitespace ? "shown" : "hidden"),
    },
    mayWork && comments.length > 0 && { label: "Send the comments…", keys: "S", run: () => setSending(true) },
  ]);
  if (!data) return <Refusal error={error} />;
  return (
    <div className="changes">
      {task.changes.length + comments.length > 0 && (
        <div className="toolbar">
          <span className="muted">
            {isWhole
              ? `${files.filter(({ viewed }) => viewed).length} of ${count(files.length, "file")} viewed`
              : `${count(files.length, "file")} shown, of ${task.changes.length} changed. Only a whole diff counts as viewed.`}
          </span>
          {picker}
          <Tick checked={ignoreWhitespace} onChange={(hidden) => whitespace.set(hidden ? "hidden" : "shown")}>
            Hide white space
          </Tick>
          {data.redacted && <Status tone="warn">A secret is masked here. The files still hold it.</Status>}
          <Button
            look="quiet"
            data-wide-only
            icon={other === "split" ? Columns2 : Rows2}
            onClick={() => layout.set(other)}
          >
            {other === "split" ? "Split" : "Unified"}
          </Button>
          {comments.length > 0 && (
            <Button needs="work" icon={Send} onClick={() => setSending(true)}>
              Send {count(comments.length, "comment")}…
            </Button>
          )}
        </div>
      )}
      {files.length > 0 ? (
        <Viewer
          task={isCurrent ? task : { ...task, review: null }}
          {...{ files, comments, style, isAll }}
          setViewed={isWhole && may("annotate") ? setViewed : undefined}
        />
      ) : (
        <Empty icon={FileDiff} title="No changes">
          <p>
            {!isWhole && task.changes.length > 0
              ? "The task has some, but none in what you have chosen to see."
              : task.busy
                ? "They show up here as the agent makes them."
                : "Nothing differs from the commit that this task starts from."}
          </p>
        </Empty>
      )}
      <Refusal error={error} />
      {sending && <SendComments {...{ task, comments }} onClose={() => setSending(false)} />}
    </div>
  );
}
