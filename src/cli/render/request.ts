import { hunksOf } from "../../model/hunks.ts";
import type { Action, Field, FileDiff, Request } from "../../model/request.ts";
import { explicitOptions } from "../../model/request.ts";
import { count, safe, safeLine } from "../../model/wording.ts";
import { clip, indent, paint } from "../text.ts";
import { renderPatch } from "./patch.ts";

const SHOWN_LINES = 60;
const SHOWN_WIDTH = 400;

/** What is being asked. Only with `whole` is a long diff or input shown in full; a command always is. */
export function renderRequest(request: Request, whole = false): string {
  if (request.kind === "approval" && request.prompt) {
    const place = paint("dim", `request ${request.id} · task ${request.taskId}`);
    return `${paint("yellow", "?")} ${paint("bold", safeLine(request.title))}  ${place}\n${indent(safe(request.prompt), "  | ")}`;
  }
  const what =
    request.kind === "approval" && request.plan
      ? "plan"
      : request.kind === "approval"
        ? `${request.actionClass}, ${request.risk} risk`
        : request.kind;
  const head = `${paint("yellow", "?")} ${paint("bold", request.kind === "approval" ? clip(safeLine(request.title), 100) : safe(request.title))}  ${paint("dim", `${what} · request ${request.id} · task ${request.taskId}`)}`;
  if (request.kind !== "approval")
    return [head, ...request.fields.map((field) => indent(renderField(field, request)))].join("\n");

  const { action, objection } = request;
  if (request.plan) return `${head}\n${indent(safe(request.plan))}`;
  const detail = renderDetail(action);
  const lines = detail === "" ? [] : detail.split("\n");
  const shown = whole ? lines : lines.slice(0, SHOWN_LINES).filter((line) => line.length <= SHOWN_WIDTH);
  const body = [
    ...(action.command === null ? [] : [`${paint("dim", "$")} ${indent(safe(action.command)).trimStart()}`]),
    ...(action.cwd === null ? [] : [paint("dim", `in ${safeLine(action.cwd)}`)]),
    ...shown,
    ...(shown.length < lines.length
      ? [paint("yellow", `${count(lines.length - shown.length, "line")} not shown: belay inbox ${request.id}`)]
      : []),
    ...(objection ? [paint("yellow", `Only a person can allow this: ${safeLine(objection)}.`)] : []),
  ];
  return [head, ...body.map((line) => indent(line))].join("\n");
}

/** The commands that decide it from any terminal. */
export function renderHowToDecide(request: Request): string {
  const { id } = request;
  if (request.kind !== "approval") {
    const values =
      request.fields.length === 1 ? " VALUE" : request.fields.map(({ name }) => ` ${safeLine(name)}=…`).join("");
    return indent(`belay answer ${id}${values} · belay reject ${id}`);
  }
  if (request.plan) return indent(`belay approve ${id} · belay reject ${id} --reason "what to change"`);
  const others = explicitOptions(request.options).map(
    (option) =>
      `belay ${option.effect === "reject" ? "reject" : "approve"} ${id} --option ${safeLine(option.id)}  (${safeLine(option.label)})`,
  );
  const always = request.host ? [`belay approve ${id} --always  (for this repository, from now on)`] : [];
  return indent([`belay approve ${id} · belay reject ${id}`, ...always, ...others].join("\n"));
}

function renderDetail({ command, diffs, paths, urls, input }: Action): string {
  const elsewhere = paths.filter((path) => !diffs.some((diff) => diff.path === path));
  const lines = [...diffs.map(renderDiff), ...[...elsewhere, ...urls].map(safeLine)];
  const explained = command !== null || diffs.length > 0 || input === null;
  return [
    ...lines,
    ...(explained ? [] : [safe(typeof input === "string" ? input : JSON.stringify(input, null, 2))]),
  ].join("\n");
}

function renderDiff(diff: FileDiff): string {
  const remark = "patch" in diff || diff.before ? "" : paint("dim", " (new)");
  return `${paint("bold", safeLine(diff.path))}${remark}\n${renderPatch(hunksOf(diff))}`.trimEnd();
}

function renderField(field: Field, request: Request): string {
  const traits = [
    field.choices.length === 0 && field.type,
    field.type === "list" && "any number of",
    !field.required && "optional",
  ].filter(Boolean);
  const label = field.label === field.name ? "" : `: ${safe(field.label)}`;
  const head =
    field.label === request.title
      ? []
      : [`${safeLine(field.name)}${label} ${paint("dim", traits.join(", "))}`.trimEnd()];
  const choices = field.choices.map(({ value, label, description }) => {
    const about = [label === value ? "" : label, description].filter(Boolean).join(": ");
    return `  - ${safeLine(value)}  ${paint("dim", safeLine(about))}`.trimEnd();
  });
  return [...head, ...choices, ...(field.open ? [paint("dim", "  or your own words")] : [])].join("\n");
}
