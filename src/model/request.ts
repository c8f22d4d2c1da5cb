import type { Actor } from "./actor.ts";
export type ToolKind =
  "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "switch_mode" | "other";

/** A change to one file: its whole text, with `before` null for a new one, or else a unified diff. */
export type FileDiff = { path: string } & ({ before: string | null; after: string } | { patch: string });

/** What an agent asks permission to do. */
export interface Action {
  toolKind: ToolKind;
  command: string | null;
  cwd: string | null;
  paths: string[];
  urls: string[];
  diffs: FileDiff[];
  /** The tool's arguments, as the agent sent them. */
  input: unknown;
}

export interface PermissionOption {
  id: string;
  label: string;
  effect: "allow" | "reject" | "unknown";
  /** The agent would apply this choice to later requests without asking. */
  remembered: boolean;
}

export type FieldValue = string | number | boolean | string[];

export interface Field {
  name: string;
  label: string;
  type: "string" | "number" | "integer" | "boolean" | "list";
  required: boolean;
  /** Empty when any value of the type will do. */
  choices: { value: string; label: string; description?: string }[];
  /** A value other than the choices is accepted too. */
  open: boolean;
  /** The answer is a secret, whatever it looks like. */
  secret?: boolean;
  /** What a text must look like. */
  format?: "email" | "uri" | "date" | "date-time" | undefined;
  default?: FieldValue;
  /** Bounds on a number's value, a string's length or a list's size. */
  min?: number;
  max?: number;
}

type RequestStatus = "pending" | "approved" | "rejected" | "answered" | "expired" | "cancelled";

export interface Resolution {
  status: Exclude<RequestStatus, "pending">;
  by: "person" | "preset" | "policy" | "belay";
  /** Which person or device decided. */
  actor?: Actor;
  reason?: string;
  /** The position of the chosen option, or of none if the agent offered none that fits. */
  option?: number;
  answers?: Record<string, FieldValue>;
}

export interface ApprovalSubject {
  kind: "approval";
  action: Action;
  options: PermissionOption[];
  actionClass: "shell" | "filesystem" | "network" | "tool";
  risk: "low" | "medium" | "high";
  /** Why no preset may allow this. */
  objection: string | null;
  /** It would be done outside the sandbox. */
  leaves?: boolean | undefined;
  /** Set if the sandbox asks whether a program may connect there. It can be allowed for good. */
  host?: string | undefined;
  /** Set if it asks whether to build this plan. It is the agent's own text, in Markdown. */
  plan?: string | undefined;
  /** Set if it asks whether to send this prompt, which has words of people who cannot write to the repository. */
  prompt?: string | undefined;
}

export interface FormSubject {
  kind: "question" | "form";
  fields: Field[];
}

/** The part of a request that never changes. */
export type RequestRecord = (ApprovalSubject | FormSubject) & {
  id: string;
  title: string;
  sessionId: string | null;
  toolCallId: string | null;
  launchDigest: string;
  /** Covers the task, run, session, tool call, launch, and the exact input and options before redaction. */
  digest: string;
  createdAt: string;
  expiresAt: string;
};

/** Something that waits for a person's decision: an approval, a question or a form. */
export type Request = RequestRecord & {
  taskId: string;
  runId: string;
  status: RequestStatus;
  /** How it was decided. Null while it is pending. */
  resolution: Resolution | null;
};

export type Decision =
  /** `option` is the id of an offered option. Without it, the one-time option is chosen. */
  /** `always` also allows a request's `host` for the repository from now on. */
  | { type: "approve"; option?: string; always?: boolean }
  /** The agent is told the `reason`. */
  | { type: "reject"; option?: string; reason?: string }
  /** A field that is left out gets its default. Null leaves it empty. */
  | { type: "answer"; values: Record<string, FieldValue | null> };

/** The options that are only ever chosen by a person who names them. */
export function explicitOptions(options: PermissionOption[]): PermissionOption[] {
  return options.filter(({ effect, remembered }) => remembered || effect === "unknown");
}
