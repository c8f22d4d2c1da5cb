import { nameSome } from "../abridge.ts";
import type { Entry, EventKind } from "../event.ts";
import { describeBlocked } from "../sandbox.ts";
import { describeConfinement, formatDuration } from "../wording.ts";

const NAMED_PATHS = 5;
const TITLE_LENGTH = 200;

/** One line on an event. */
export interface Remark {
  /** A `claim` is the agent's own word. The others are Belay's. */
  tone: "plain" | "claim" | "warn" | "bad";
  text: string;
  hint?: string;
  /** A `result` is what a task's summary says too, and a `detail` is only for the whole log. */
  level?: "result" | "detail";
}

/** The kinds that the fold turns into something else than a remark. */
const FOLDED = [
  "message.delta",
  "thought.delta",
  "tool.started",
  "tool.updated",
  "tool.finished",
  "setup.started",
  "setup.output",
  "setup.finished",
  "check.started",
  "check.output",
  "check.finished",
  "hooks.started",
  "hooks.output",
  "hooks.finished",
  "trial.output",
  "trial.step",
  "agent.stderr",
  "agent.diagnostic",
  "run.started",
  "run.ended",
  "prompt.sent",
  "steer.sent",
  "plan.updated",
  "turn.ended",
] as const satisfies EventKind[];
type RemarkedKind = Exclude<EventKind, (typeof FOLDED)[number]>;

const plain = (text: string): Remark => ({ tone: "plain", text });
const claim = (text: string): Remark => ({ tone: "claim", text });
const warn = (text: string): Remark => ({ tone: "warn", text });
const bad = (text: string): Remark => ({ tone: "bad", text });
const result = (remark: Remark): Remark => ({ ...remark, level: "result" });
const detail = (text: string): Remark => ({ tone: "plain", text, level: "detail" });

/** Every other kind must be here. Null says that it has no line. */
const REMARKS: { [Kind in RemarkedKind]: ((payload: Entry<Kind>["payload"]) => Remark | false) | null } = {
  "run.placed": ({ host, manifest }) => {
    const confinement = describeConfinement({ ...manifest, network: manifest.sandbox?.policy.network ?? null });
    const text = [`On worker ${host}, ${confinement}.`, ...manifest.warnings].join(" ");
    return manifest.warnings.length > 0 ? warn(text) : plain(text);
  },
  "run.stop-requested": () => detail("A stop was requested."),
  "task.changed": ({ what, actor }) => detail(`Changed by ${actor.kind} (${actor.name}): ${what}.`),
  "runtime.reprobed": () => detail("The agent had changed since its last probe, so it was probed again."),
  "operation.unsupported": ({ operation }) => result(warn(`The agent does not support "${operation}".`)),
  "session.opened": null,
  "session.lost": () =>
    warn("The agent kept nothing of its unfinished turn, so a new session gets those messages too."),
  "controls.observed": null,
  "steer.accepted": null,
  "steer.read": null,
  "steer.returned": () => warn("The turn did not take that, so it is kept as a follow-up."),
  "silence.observed": null,
  "silence.ended": null,

  "request.opened": ({ id, kind, title }) => detail(`? ${title.slice(0, TITLE_LENGTH)} (${kind} ${id})`),
  "request.closed": ({ status, by, reason, title, answers }) => {
    const who = by === "belay" ? "" : ` by ${by === "person" ? "a person" : by}`;
    const more = answers ? ` → ${Object.values(answers).join(", ")}` : reason ? ` (${reason})` : "";
    const text = `${status}${who}: ${title.slice(0, TITLE_LENGTH)}${more}`;
    // The tool call's own line says enough about what was allowed unasked.
    return by === "person" ? plain(text) : status === "approved" ? detail(text) : warn(text);
  },
  "reasons.sent": null,
  "reasons.kept": null,

  "sandbox.attested": ({ role, mechanism, proofs }) =>
    detail(`sandbox for ${role} (${mechanism}): ${proofs.join(", ")}`),
  "sandbox.blocked": (blocked) => ({ ...warn(`${describeBlocked(blocked)}.`), hint: blocked.hint }),
  "network.judged": ({ host, refusal }) => detail(`network: ${host} ${refusal ? "refused" : "allowed"}`),
  "gateway.sent": null,
  "gateway.refused": ({ server, tool, reason }) => warn(`Belay refused ${server}: ${tool} (${reason})`),
  "gateway.finished": ({ server, tool, status, reason, durationMs }) => {
    const why = reason ? ` (${reason})` : "";
    if (status === "unanswered") return warn(`${server}: ${tool} gave no result, but may have acted${why}`);
    return detail(`gateway: ${server}: ${tool} ${status} in ${formatDuration(durationMs)}${why}`);
  },

  "tool.output": null,
  "tool.diff": null,
  "usage.updated": null,
  "goal.updated": ({ goal }) => goal !== null && claim(`Goal (${goal.status}): ${goal.objective}`),
  "agent.notice": ({ text }) => claim(text),
  "agent.status": null,
  "commands.offered": null,
  "agent.unknown": ({ name }) => claim(`Unrecognised message: ${name}`),

  "setup.applied": null,
  "checks.started": null,
  "checks.changed-tree": ({ paths, rerun }) =>
    rerun
      ? warn(`The checks changed ${nameSome(paths, NAMED_PATHS)}, so they run again.`)
      : bad(`The checks changed ${nameSome(paths, NAMED_PATHS)} again, which fails them.`),
  "base.checked": ({ name, failed }) => failed && warn(`${name} fails on the base too.`),
  "evidence.failed": ({ message }) => bad(`Nothing could be verified: ${message}`),
  "trial.started": ({ subject }) => plain(`On ${subject}:`),
  "proof.finished": ({ status, reason }) => result(plain(`Proof: ${status}. ${reason}`)),
  "repository.compared": null,
  "setup.altered": null,
  "review.started": null,
  "review.stopped": null,
  "finding.dismissed": ({ title, reason }) => result(plain(`You dismissed "${title}": ${reason}`)),
  "review.finished": ({ verdict, summary }) => result(plain(`Verdict: ${verdict.replace("-", " ")}. ${summary}`)),

  "task.accepted": ({ forced, explicit }) =>
    forced.length > 0
      ? result(warn(`Accepted by force, although ${forced.join("; ")}.`))
      : explicit && result(plain("You accepted these files.")),
  "hooks.changed-tree": () => warn("The commit hooks changed files, so any checks run again."),
  "delivery.updated": ({ state, branch, commit }) => {
    const done = state === "merged" ? "Merged into" : state === "pushed" && "Pushed to";
    return done
      ? result(plain(`${done} ${branch} as \`${commit.slice(0, 12)}\`.`))
      : detail(`${state}: ${branch} ${commit}`);
  },
  "tree.saved": null,
  "tree.restored": ({ tree, baseCommit }) => detail(`restored ${tree} on ${baseCommit}`),

  "preview.step": null,
  "preview.output": null,
  "preview.serving": null,
  "design.opened": ({ tree }) => detail(`candidate: ${tree}`),
  "design.judged": ({ outcome, reason }) => {
    if (outcome === "needs-attention") return result(warn(`No new revision. ${reason} Ask it to check its work.`));
    return outcome === "ready"
      ? result(plain("A new revision: these are the files that the agent last opened."))
      : detail(`design: ${outcome}`);
  },
};

/** Large, and without a line, so a reader need not fetch them. */
export const UNSHOWN: EventKind[] = ["tool.diff", "tool.output", "commands.offered"];

export function remarkOn({ kind, payload }: Entry<RemarkedKind>): Remark | undefined {
  const word = REMARKS[kind] as ((payload: object) => Remark | false) | null | undefined;
  return word?.(payload) || undefined;
}

export function isEventKind(name: string): name is EventKind {
  return Object.hasOwn(REMARKS, name) || FOLDED.some((kind) => kind === name);
}
