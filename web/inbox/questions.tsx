import { type ReactNode, useId, useState } from "react";
import type { Decision, Field, FieldValue, FormSubject, Request } from "../../src/model/request.ts";
import { safe, safeLine } from "../../src/model/wording.ts";
import { useCommands } from "../ui/commands.ts";
import { Button, Keys, TextField, Tick } from "../ui/controls.tsx";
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

const choicesOf = (field: Field): Field["choices"] => (field.type === "boolean" ? YES_NO : field.choices);

export function Questions({
  request,
  decide,
}: {
  request: Request & FormSubject;
  decide: Deciding<[Decision]>;
}): ReactNode {
  const { title, fields } = request;
  const [answers, setAnswers] = useState(() => fields.map(firstAnswer));
  const answer = (given: Answer[]): void => {
    const values = fields.map((field, position) => [field.name, toValue(field, given[position])] as const);
    decide.run({
      type: "answer",
      values: Object.fromEntries(values.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))),
    });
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
    { label: "Decline", keys: "r", run: decline },
  ]);
  return (
    <Form onSubmit={() => answer(answers)}>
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
      <Refusal error={decide.error} />
      <footer>
        <Button type="submit" look="primary" disabled={!decide.ready}>
          Answer
        </Button>
        <Button keys="r" disabled={!decide.ready} onClick={decline}>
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
  const label = `${safe(field.label)}${field.required ? "" : " (optional)"}`;
  const words = (name: string): ReactNode => (
    <TextField
      label={name}
      type={field.secret ? "password" : "text"}
      value={typed}
      onChange={(text) => onChange({ chosen: many ? chosen : [], typed: text })}
    />
  );
  if (choices.length === 0) return words(label);
  const tick = (value: string, on: boolean): void =>
    onChange(
      many
        ? { chosen: on ? [...chosen, value] : chosen.filter((other) => other !== value), typed }
        : { chosen: [value], typed: "" },
    );
  return (
    <fieldset className="choices">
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

function firstAnswer(field: Field): Answer {
  const given = [field.default ?? []].flat().map(String);
  return choicesOf(field).length > 0 ? { chosen: given, typed: "" } : { chosen: [], typed: given.join(",") };
}

function toValue(field: Field, answer: Answer | undefined): FieldValue | undefined {
  const given = [...(answer?.chosen ?? []), ...(answer?.typed ? [answer.typed] : [])];
  // Leaving a field out means its default, so one that was emptied must say so.
  const emptied = field.default !== undefined;
  if (field.type === "list" && field.choices.length > 0) return given.length > 0 || emptied ? given : undefined;
  return given[0] ?? (emptied ? "" : undefined);
}
