import { confirm, isCancel, multiselect, password, select, text } from "@clack/prompts";
import { readAnswer } from "../approvals/answers.ts";
import { oneTimeOption } from "../approvals/presets.ts";
import { toProblem } from "../model/error.ts";
import type { ApprovalSubject, Decision, Field, FieldValue, Request } from "../model/request.ts";
import { explicitOptions } from "../model/request.ts";
import { safeLine } from "../model/wording.ts";

const OWN_WORDS = Symbol("own words");
const SKIP = Symbol("skip");
const DECLINE = Symbol("decline");

/** Asks the person at the terminal. Undefined if they cancel the prompt, or `signal` does. */
export async function askForDecision(request: Request, signal: AbortSignal): Promise<Decision | undefined> {
  if (request.kind === "approval") return askForApproval(request, signal);
  if (request.kind === "form") {
    const willing = await confirm({ message: request.fields.length > 0 ? "Fill this in?" : "Accept?", signal });
    if (willing !== true) return isCancel(willing) ? undefined : { type: "reject" };
  }
  const values: [string, FieldValue][] = [];
  for (const field of request.fields) {
    const value = await askForValue(field, signal);
    if (value === DECLINE) return { type: "reject" };
    if (value === SKIP) continue;
    if (value === undefined || typeof value === "symbol") return undefined;
    values.push([field.name, value]);
  }
  return { type: "answer", values: Object.fromEntries(values) };
}

interface Choice<T> {
  value: T;
  label: string;
  hint?: string;
}

function byPosition<T>(choices: Choice<T>[]): Choice<number>[] {
  return choices.map(({ label, hint }, value) => ({ value, label: safeLine(label), hint: hint && safeLine(hint) }));
}

async function choose<T>(
  message: string,
  choices: Choice<T>[],
  signal: AbortSignal,
  initial?: T,
): Promise<T | undefined> {
  const initialValue = Math.max(
    0,
    choices.findIndex(({ value }) => value === initial),
  );
  const position = await select({ message, options: byPosition(choices), initialValue, signal });
  return isCancel(position) ? undefined : choices[position]?.value;
}

async function askForApproval(
  { options, objection, host, plan, prompt }: ApprovalSubject,
  signal: AbortSignal,
): Promise<Decision | undefined> {
  if (prompt) {
    const sends = await confirm({ message: "Send this to the agent?", initialValue: false, signal });
    return isCancel(sends) ? undefined : { type: sends ? "approve" : "reject" };
  }
  const explained: Decision = { type: "reject", reason: "" };
  const reject: Decision = { type: "reject" };
  const once: Choice<Decision>[] =
    oneTimeOption(options, "allow") === undefined
      ? []
      : [{ value: { type: "approve" }, label: plan ? "Build it" : "Allow once" }];
  const always: Choice<Decision>[] = host
    ? [{ value: { type: "approve", always: true }, label: "Always allow in this repository" }]
    : [];
  const others = explicitOptions(options).map(
    ({ id, label, effect, remembered }): Choice<Decision> => ({
      value: { type: effect === "reject" ? "reject" : "approve", option: id },
      label,
      hint: remembered ? "the agent remembers this, and stops asking" : undefined,
    }),
  );
  // An Enter typed ahead must never allow what policy objects to.
  const chosen = await choose(
    plan ? "Build this plan?" : "Allow this?",
    [
      ...once,
      { value: reject, label: "Reject" },
      { value: explained, label: plan ? "Send it back with comments…" : "Reject, and say why…" },
      ...always,
      ...others,
    ],
    signal,
    objection ? reject : undefined,
  );
  if (chosen !== explained) return chosen;
  const reason = await text({ message: "What should the agent know?", signal });
  return isCancel(reason) ? undefined : { type: "reject", reason };
}

async function askForValue(field: Field, signal: AbortSignal): Promise<FieldValue | symbol | undefined> {
  const message = safeLine(field.label);
  if (field.type === "boolean") return confirm({ message, initialValue: field.default === true, signal });
  if (field.choices.length === 0) return askForText(field, signal);
  const choices: Choice<string | symbol>[] = [
    ...field.choices.map(({ value, label, description }) => ({ value, label, hint: description })),
    ...(field.open ? [{ value: OWN_WORDS, label: "Something else…" }] : []),
  ];
  if (field.type === "list") {
    const positions = await multiselect({ message, options: byPosition(choices), required: field.required, signal });
    if (isCancel(positions)) return positions;
    const chosen = positions.map((position) => choices[position]?.value);
    return chosen.includes(OWN_WORDS) ? askForText(field, signal) : chosen.length === 0 ? SKIP : chosen.map(String);
  }
  const last = field.required ? { value: DECLINE, label: "Decline to answer" } : { value: SKIP, label: "Skip" };
  const chosen = await choose(message, [...choices, last], signal);
  return chosen === OWN_WORDS ? askForText(field, signal) : chosen;
}

async function askForText(field: Field, signal: AbortSignal): Promise<string | symbol> {
  const optional = !field.required || field.default !== undefined;
  const validate = (value = ""): string | undefined => {
    if (value === "") return optional ? undefined : "This needs an answer.";
    try {
      readAnswer(field, value);
      return undefined;
    } catch (error) {
      return safeLine(toProblem(error).message);
    }
  };
  const placeholder = field.default === undefined ? undefined : safeLine(String(field.default));
  const value = await (field.secret ? password : text)({
    message: safeLine(field.label),
    placeholder,
    validate,
    signal,
  });
  return value || SKIP;
}
