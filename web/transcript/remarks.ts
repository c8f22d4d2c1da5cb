import { nameSome } from "../../src/model/abridge.ts";
import type { Entry } from "../../src/model/event.ts";
import { describeBlocked } from "../../src/model/sandbox.ts";

const NAMED_PATHS = 5;

export interface Remark {
  tone: "plain" | "warn" | "bad";
  text: string;
}

const plain = (text: string): Remark => ({ tone: "plain", text });
const warn = (text: string): Remark => ({ tone: "warn", text });

/** One line on an event that is neither a stream nor a command. */
export function remarkOn({ kind, payload }: Entry): Remark | false {
  switch (kind) {
    case "run.placed": {
      const { host, manifest } = payload;
      return (manifest.warnings.length > 0 ? warn : plain)(
        [`Worker ${host} took this run.`, ...manifest.warnings].join(" "),
      );
    }
    case "request.closed": {
      const { status, by, reason, title, answers } = payload;
      // The tool call's own row says enough about what was allowed unasked.
      if (by !== "person" && status === "approved") return false;
      const detail = answers ? ` → ${Object.values(answers).join(", ")}` : reason ? ` (${reason})` : "";
      const who =
        by === "person"
          ? `You ${status}`
          : `${status[0]?.toUpperCase()}${status.slice(1)}${by === "belay" ? "" : ` by ${by}`}`;
      return (by === "person" ? plain : warn)(`${who}: ${title.slice(0, 200)}${detail}`);
    }
    case "checks.changed-tree": {
      const paths = nameSome(payload.paths, NAMED_PATHS);
      return payload.rerun
        ? warn(`The checks changed ${paths}, so they run again.`)
        : { tone: "bad", text: `The checks changed ${paths} again, which fails them.` };
    }
    case "evidence.failed":
      return { tone: "bad", text: `Nothing could be verified: ${payload.message}` };
    case "sandbox.blocked":
      return warn(`${describeBlocked(payload)}: ${payload.hint}`);
    case "gateway.refused":
      return warn(`Belay refused ${payload.server}: ${payload.tool} (${payload.reason})`);
    case "gateway.finished":
      return (
        payload.status === "unanswered" &&
        warn(`${payload.server}: ${payload.tool} gave no result, but may have acted.`)
      );
    case "base.checked":
      return payload.failed && warn(`${payload.name} fails on the base too.`);
    case "hooks.changed-tree":
      return warn("The commit hooks changed files, so any checks run again.");
    case "session.lost":
      return warn("The agent kept nothing of its unfinished turn, so a new session gets those messages too.");
    case "steer.returned":
      return warn("The turn did not take that, so it is kept as a follow-up.");
    case "operation.unsupported":
      return warn(`The agent does not support "${payload.operation}".`);
    case "trial.started":
      return plain(`Belay tries ${payload.subject}.`);
    case "proof.finished":
      return plain(`Proof: ${payload.status}. ${payload.reason}`);
    case "review.finished":
      return plain(`Verdict: ${payload.verdict.replace("-", " ")}. ${payload.summary}`);
    case "task.accepted":
      return payload.forced.length > 0
        ? warn(`Accepted by force, although ${payload.forced.join("; ")}.`)
        : payload.explicit && plain("You accepted these files.");
    case "delivery.updated":
      return (
        payload.state.endsWith("ed") &&
        plain(
          `${payload.state === "merged" ? "Merged into" : "Pushed to"} ${payload.branch} as \`${payload.commit.slice(0, 12)}\`.`,
        )
      );
    case "design.judged":
      if (payload.outcome === "needs-attention")
        return warn(`No new revision. ${payload.reason} Ask it to check its work.`);
      return payload.outcome === "ready" && plain("A new revision: these are the files that the agent last opened.");
    case "goal.updated":
      return payload.goal !== null && plain(`The agent's goal (${payload.goal.status}): ${payload.goal.objective}`);
    case "agent.notice":
      return plain(`The agent notes: ${payload.text}`);
    case "agent.unknown":
      return plain(`The agent sent a message that Belay does not know: ${payload.name}`);
    default:
      return false;
  }
}
