import { readHomeSettings } from "../config/home-settings.ts";
import { rememberHost } from "../config/remember-host.ts";
import { type Actor, requireRight } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { Decision, PermissionOption, Request, Resolution } from "../model/request.ts";
import { step } from "../model/step.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { MASK } from "../secrets/redactor.ts";
import { holdInput } from "../store/held.ts";
import { getRequest, resolveRequest } from "../store/requests.ts";
import { findRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { readAnswers } from "./answers.ts";
import { oneTimeOption } from "./presets.ts";

const MAX_REASON = 10_000;

/** Records a person's decision. Of any number of deciders, in any number of processes, exactly one returns. */
export function decideRequest(store: Store, reference: string, decision: Decision, actor: Actor): Request {
  return store.commit(() => {
    const request = getRequest(store, reference);
    if (request.status !== "pending") {
      const reason = request.resolution?.reason ? `: ${request.resolution.reason}` : "";
      const message = `Request ${request.id} is already ${request.status}${reason}.`;
      throw new BelayError("already-decided", message, "see what is still pending.", { next: step("inbox") });
    }
    const resolution = { ...toResolution(request, decision), actor };
    if (request.kind === "approval" && request.options[resolution.option ?? -1]?.remembered)
      requireRight(actor, "widen", "option");
    const redactor = redactorFor(findRun(store, request.runId)?.manifest?.launcher.environment);
    if (decision.type === "reject" && redactor.finds(resolution.reason ?? ""))
      throw new BelayError(
        "secret-in-command",
        "The reason holds a secret.",
        "take it out. The request is still pending.",
      );
    if (decision.type === "approve" && decision.always) allowForGood(store, request);
    if (resolution.answers && request.kind !== "approval") {
      const exact = resolution.answers;
      const hidden = request.fields.filter(({ name, secret }) => secret && name in exact).map(({ name }) => name);
      redactor.learn(hidden.map((name) => String(exact[name])));
      const text = JSON.stringify(exact);
      holdInput(store, request, { text, secrets: redactor.valuesIn(text) });
      resolution.answers = { ...exact, ...Object.fromEntries(hidden.map((name) => [name, MASK])) };
    }
    resolveRequest(store, request.id, redactor.data(resolution));
    return getRequest(store, request.id);
  });
}

function allowForGood(store: Store, request: Request): void {
  const { repository, remote } = getTask(store, request.taskId);
  const host = request.kind === "approval" && request.host;
  if (!host)
    throw new BelayError("wrong-decision", `Request ${request.id} is not for a host.`, "approve it just once.");
  if (remote) {
    const hint = `approve it just once, and add ${host} to \`sandbox.allowHosts\` on the worker.`;
    throw new BelayError("wrong-decision", "Only a worker's own settings open a host for its runs.", hint);
  }
  rememberHost(readHomeSettings(store.home), repository.path, host);
}

function toResolution(request: Request, decision: Decision): Resolution {
  const { id } = request;
  const reason = decision.type === "reject" ? decision.reason?.trim() : undefined;
  if (reason && reason.length > MAX_REASON)
    throw new BelayError("usage", `A reason may have ${MAX_REASON} characters.`, "send the rest as a follow-up.");
  const why = reason ? { reason } : {};
  if (request.kind !== "approval") {
    if (decision.type === "answer")
      return { status: "answered", by: "person", answers: readAnswers(request.fields, decision.values) };
    if (decision.type === "reject") return { status: "rejected", by: "person", ...why };
    throw new BelayError("wrong-decision", `Request ${id} is a ${request.kind}.`, "answer it.", {
      next: step("answer", undefined, { request: id }),
    });
  }
  if (decision.type === "answer") {
    throw new BelayError("wrong-decision", `Request ${id} is an approval.`, "approve it or reject it.", {
      next: step("inbox", undefined, { request: id }),
    });
  }
  const approved = decision.type === "approve";
  const option = chooseOption(request.options, approved ? "allow" : "reject", decision.option);
  return { status: approved ? "approved" : "rejected", by: "person", option, ...why };
}

function chooseOption(options: PermissionOption[], effect: "allow" | "reject", wanted?: string): number | undefined {
  const fitting = options.filter((option) => option.effect === effect || option.effect === "unknown");
  const named = fitting.find(({ id }) => id === wanted);
  const position = named ? options.indexOf(named) : wanted === undefined ? oneTimeOption(options, effect) : undefined;
  // A request can always be rejected: with no fitting option, the agent is told that it was cancelled.
  if (position !== undefined || (effect === "reject" && wanted === undefined)) return position;
  const message =
    wanted === undefined
      ? "The agent offered no way to allow this just once."
      : `"${wanted}" is not an option to ${effect} this.`;
  const hint =
    fitting.length > 0
      ? `choose one of: ${fitting.map(({ id, label }) => `${id} (${label})`).join(", ")}.`
      : "reject it.";
  throw new BelayError("option-unavailable", message, hint, { option: fitting.length > 0 ? "option" : undefined });
}
