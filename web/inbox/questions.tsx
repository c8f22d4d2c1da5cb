import type { KeyboardEvent } from "react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import type { Decision, Field, FieldValue, FormSubject, Request } from "../../src/model/request.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { cellsOf, useCell } from "../ui/cell.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Keys, TextArea, TextField, Tick } from "../ui/controls.tsx";
import { Form } from "../ui/dialog.tsx";
import { Refusal } from "../ui/status.tsx";
import type { Deciding } from "./deciding.ts";

const NUMBER_KEYS = 9;
const YES_NO: Field["choices"] = [
  { value: "true", label: "Yes" },
  { value: "false", label: "No" },
];

/** What is ticked, and what is typed. The server reads both as the field's type. */
interface Answer {
  chosen: string[];
  typed: string;
}

/** By request, so that they are still there after a look at the task. */
const answersTo = cellsOf<Answer[] | undefined>(undefined);

const choicesOf = (field: Field): Field["choices"] => (field.type === "boolean" ? YES_NO : field.choices);

export function Questions({
  request,
  decide,
}: {
  request: Request & FormSubject;
  decide: Deciding<[Decision]>;
}): ReactNode {
  const { title, fields } = request;
  const answers = useCell(answersTo(request.id)) ?? fields.map(firstAnswer);
  const setAnswers = answersTo(request.id).set;
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!document.activeElement?.matches("textarea, input"))
      form.current?.querySelector<HTMLElement>("input, textarea")?.focus();
  }, []);
  // In a form, a letter is the start of an answer.
  const hasWords = fields.some((field) => field.open || choicesOf(field).length === 0);
  const declineKey = hasWords ? undefined : "r";
  const answer = (given: Answer[]): void => {
    const values = fields.map((field, position) => [field.name, toValue(field, given[position])] as const);
    decide.run({ type: "answer", values: Object.fromEntries(values) });
  };
  const decline = (): void => decide.run({ type: "reject" });
  const [only] = fields.length === 1 && fields[0]?.type !== "list" ? fields : [];
  const quick = only ? choicesOf(only).slice(0, NUMBER_KEYS) : [];
  useCommands("Request", [
    ...quick.map(({ value, label }, position) => ({
      label: `Answer: ${safeLine(label)}`,
      keys: String(position + 1),
      run: () => answer([{ chosen: [value], typed: "" }]),
    })),
    { label: "Decline", keys: declineKey, run: decline },
  ]);
  return (
    <Form ref={form} sendsOnEnter onSubmit={() => answer(answers)}>
      <header>
        <h2>{safe(title)}</h2>
      </header>
      <div className="stack">
        {fields.map((field, position) => (
          <Question
            key={field.name}
            field={field}
            repeatsTitle={field.label === title}
            numbered={quick.length}
            answer={answers[position] as Answer}
            onChange={(changed) => setAnswers(answers.with(position, changed))}
          />
        ))}
      </div>
      <Refusal error={decide.error} withoutStep />
      <footer>
        <Button type="submit" look="primary" disabled={!decide.ready}>
          Answer
        </Button>
        <Button keys={declineKey} disabled={!decide.ready} onClick={decline}>
          Decline
        </Button>
      </footer>
    </Form>
  );
}

interface QuestionProps {
  field: Field;
  repeatsTitle: boolean;
  /** How many of its choices have a key. */
  numbered: number;
  answer: Answer;
  onChange(answer: Answer): void;
}

function Question({ field, repeatsTitle, numbered, answer: { chosen, typed }, onChange }: QuestionProps): ReactNode {
  const group = useId();
  const choices = choicesOf(field);
  const many = field.type === "list";
  const notes = [
    !field.required && "optional",
    describeBounds(field),
    many && choices.length === 0 && "one on each line",
  ].filter(Boolean);
  const label = `${safe(field.label)}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
  const words = (name: string): ReactNode => (
    <TextField
      label={name}
      type={field.secret ? "password" : "text"}
      value={typed}
      onChange={(text) => onChange({ chosen: many ? chosen : [], typed: text })}
    />
  );
  if (choices.length === 0)
    return many ? (
      <TextArea label={label} value={typed} onChange={(text) => onChange({ chosen, typed: text })} />
    ) : (
      words(label)
    );
  const tick = (value: string, on: boolean): void =>
    onChange(
      many
        ? { chosen: on ? [...chosen, value] : chosen.filter((other) => other !== value), typed }
        : { chosen: [value], typed: "" },
    );
  return (
    <fieldset className="choices" onKeyDown={field.open ? typeAhead : undefined}>
      <legend className={repeatsTitle ? "unseen" : undefined}>{label}</legend>
      {choices.map(({ value, label, description }, position) => (
        <Tick
          key={value}
          type={many ? "checkbox" : "radio"}
          name={group}
          checked={chosen.includes(value)}
          onChange={(on) => tick(value, on)}
        >
          <span>
            {safeLine(label)} {description && <span className="muted">· {safe(description)}</span>}
          </span>
          {position < numbered && <Keys keys={String(position + 1)} />}
        </Tick>
      ))}
      {field.open && words("Or in your own words")}
    </fieldset>
  );
}

/** A letter that is typed on a choice begins an answer in the person's own words. */
function typeAhead(event: KeyboardEvent<HTMLElement>): void {
  if (!/^\p{L}$/u.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.stopPropagation();
  event.currentTarget.querySelector<HTMLElement>("input:is([type=text], [type=password])")?.focus();
}

function firstAnswer(field: Field): Answer {
  const given = [field.default ?? []].flat().map(String);
  return choicesOf(field).length > 0 ? { chosen: given, typed: "" } : { chosen: [], typed: given.join("\n") };
}

function describeBounds({ type, min, max }: Field): string | undefined {
  const range =
    min === undefined
      ? max !== undefined && `at most ${max}`
      : max === undefined
        ? `at least ${min}`
        : `${min} to ${max}`;
  return range ? `${range}${type === "string" ? " characters" : ""}` : undefined;
}

/** Null for a field that is empty, since leaving it out would mean its default. */
function toValue(field: Field, { chosen = [], typed = "" }: Partial<Answer> = {}): FieldValue | null {
  if (field.type !== "list") return chosen[0] ?? (typed === "" ? null : typed);
  const given = [...chosen, ...typed.split("\n").filter((line) => line.trim() !== "")];
  return given.length > 0 || field.default !== undefined ? given : null;
}
