import { FileQuestion, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useId, useState } from "react";
import { Link } from "wouter";
import type { Right } from "../../src/model/actor.ts";
import { useMay } from "../api/access.tsx";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "primary" | "quiet" | "danger" | undefined;
  icon?: LucideIcon | undefined;
  keys?: string | undefined;
  pending?: boolean;
  /** It is left out where this browser lacks the right. */
  needs?: Right;
}

export function Button({
  look,
  icon: Icon,
  keys,
  pending,
  needs = "read",
  disabled,
  children,
  ...rest
}: ButtonProps): ReactNode {
  if (!useMay()(needs)) return null;
  return (
    <button type="button" className="button" data-look={look} disabled={disabled || pending} {...rest}>
      {pending ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
      {keys && <Keys keys={keys} />}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string }): ReactNode {
  return <Button look="quiet" data-square aria-label={label} title={label} {...rest} />;
}

/** A hint beside a control. The help dialog is where assistive technology finds the keys. */
export function Keys({ keys, spoken = false }: { keys: string; spoken?: boolean }): ReactNode {
  return (
    <span className="keys" aria-hidden={!spoken}>
      {keys.split(" ").map((key) => (
        <kbd key={key}>{/^[A-Z]$/.test(keys) ? `⇧${key}` : key}</kbd>
      ))}
    </span>
  );
}

function Field({ label, children }: { label: string; children: (id: string) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  );
}

interface Choice {
  value: string;
  label: string;
  disabled?: boolean;
}

interface SelectProps extends Omit<ComponentProps<"select">, "onChange"> {
  choices: Choice[];
  onChange(value: string): void;
}

export function Select({ choices, onChange, ...rest }: SelectProps): ReactNode {
  return (
    <select {...rest} onChange={({ target }) => onChange(target.value)}>
      {choices.map(({ value, label, disabled }) => (
        <option key={value} value={value} disabled={disabled}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField({ label, ...rest }: SelectProps & { label: string }): ReactNode {
  return <Field label={label}>{(id) => <Select id={id} {...rest} />}</Field>;
}

interface TextProps extends Omit<ComponentProps<"input">, "onChange"> {
  label: string;
  suggestions?: string[] | undefined;
  onChange(value: string): void;
}

export function TextField({ label, suggestions, onChange, ...rest }: TextProps): ReactNode {
  return (
    <Field label={label}>
      {(id) => (
        <>
          <input
            id={id}
            list={suggestions && `${id}-list`}
            autoComplete="off"
            spellCheck={false}
            {...rest}
            onChange={({ target }) => onChange(target.value)}
          />
          {suggestions && (
            <datalist id={`${id}-list`}>
              {suggestions.map((value) => (
                <option key={value} value={value} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

interface AreaProps extends Omit<ComponentProps<"textarea">, "onChange"> {
  label: string;
  onChange(value: string): void;
}

export function TextArea({ label, onChange, ...rest }: AreaProps): ReactNode {
  return (
    <Field label={label}>
      {(id) => (
        <textarea
          id={id}
          rows={2}
          {...rest}
          onChange={({ target }) => {
            // A dialog guards what the person wrote, and not what it proposed itself.
            target.dataset.written = "true";
            onChange(target.value);
          }}
        />
      )}
    </Field>
  );
}

const OTHER = " other";

interface PickProps extends Omit<TextProps, "value"> {
  value: string;
  choices: Choice[];
  /** The last choice, which opens a field to type in. */
  other: string;
}

/** A list of the usual values, from which any other can be typed. */
export function PickField({ choices, other, ...field }: PickProps): ReactNode {
  const [typing, setTyping] = useState(false);
  const { label, value, onChange, disabled } = field;
  if (typing || !choices.some((choice) => choice.value === value))
    return (
      <TextField
        {...field}
        autoFocus={typing}
        onFocus={() => setTyping(true)}
        suggestions={choices.flatMap((choice) => choice.value || [])}
      />
    );
  return (
    <SelectField
      {...{ label, value, disabled }}
      choices={[...choices, { value: OTHER, label: other }]}
      onChange={(chosen) => (chosen === OTHER ? setTyping(true) : onChange(chosen))}
    />
  );
}

interface TickProps extends Omit<ComponentProps<"input">, "onChange"> {
  onChange(checked: boolean): void;
}

export function Tick({ children, onChange, ...rest }: TickProps): ReactNode {
  return (
    <label className="tick">
      <input type="checkbox" {...rest} onChange={({ target }) => onChange(target.checked)} />
      <span>{children}</span>
    </label>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** The top of a view, which also names the browser's tab. */
export function PageHeader({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  useEffect(() => {
    document.title = `${title} · Belay`;
  }, [title]);
  return (
    <header className="page-header">
      <h1>{title}</h1>
      {children}
    </header>
  );
}

/** In place of a view whose subject cannot be read. */
export function Missing({ title, error }: { title: string; error: Error }): ReactNode {
  return (
    <>
      <PageHeader title={title} />
      <Empty icon={FileQuestion} title={error.message}>
        <Link href="/" className="button">
          Go to the board
        </Link>
      </Empty>
    </>
  );
}
