import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleX,
  Hand,
  History,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import { toProblem } from "../../src/model/error.ts";
import type { Step } from "../../src/model/step.ts";
import type { Task } from "../../src/model/task.ts";
import { capitalized, safe } from "../../src/model/wording.ts";
import { NextStep } from "./next-step.tsx";

/** `good` is only for what Belay itself verified. */
export type Tone = "good" | "bad" | "warn" | "stale" | "asks" | "busy" | "waiting" | "plain";

const ICONS: Record<Tone, LucideIcon> = {
  good: CircleCheck,
  bad: CircleX,
  warn: TriangleAlert,
  stale: History,
  asks: Hand,
  busy: LoaderCircle,
  waiting: CircleDashed,
  plain: Circle,
};

interface StatusProps {
  tone: Tone;
  icon?: LucideIcon | undefined;
  title?: string;
  children: ReactNode;
}

/** A state in words, with a shape and a colour that only repeat them. */
export function Status({ tone, icon: Icon = ICONS[tone], title, children }: StatusProps): ReactNode {
  return (
    <span className="status" data-tone={tone} title={title}>
      <Icon className={tone === "busy" ? "spin" : undefined} />
      <span>{children}</span>
    </span>
  );
}

export function Lines({ added, removed }: Task["lines"]): ReactNode {
  return (
    <span className="lines">
      <ins>+{added}</ins> <del>−{removed}</del>
    </span>
  );
}

/** One of Belay's own sentences, whose commands and settings are in backticks. */
export function Sentence({ text }: { text: string }): ReactNode {
  const parts = [...safe(text).matchAll(/`([^`\n]+)`|[^`]+|`/g)];
  return parts.map(({ 0: whole, 1: code, index }) => (code ? <code key={index}>{code}</code> : whole));
}

interface NoticeProps {
  tone: "bad" | "warn";
  message: string;
  hint?: string | null | undefined;
  next?: Step | undefined;
  children?: ReactNode;
}

export function Notice({ tone, message, hint, next, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone}>
      <Icon />
      <div>
        <p>
          <Sentence text={message} />
        </p>
        {hint && (
          <p className="muted">
            <Sentence text={capitalized(hint)} />
          </p>
        )}
        {next && <NextStep key={JSON.stringify(next)} step={next} />}
        {children}
      </div>
    </div>
  );
}

/** `withoutStep` is for where the person can take the next step already. */
export function Refusal({ error, withoutStep }: { error: unknown; withoutStep?: boolean }): ReactNode {
  return error ? (
    <div role="alert">
      <Notice tone="bad" {...toProblem(error)} {...(withoutStep && { next: undefined })} />
    </div>
  ) : null;
}
