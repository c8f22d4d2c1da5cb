export type ControlCategory = "model" | "effort" | "mode";
export type ControlValue = string | boolean;

/** A setting of a session that the agent lets its client change. Ids and values are the agent's own. */
export type Control = { id: string; label: string; category: ControlCategory | null } & (
  | {
      type: "select";
      /** Null if the agent does not say which is in effect. */
      value: string | null;
      choices: { value: string; label: string }[];
    }
  | { type: "boolean"; value: boolean }
);

/** A task's controls, as its session last showed them and with a person's changes since. */
export interface ControlSet {
  taskId: string;
  runtime: string;
  sessionId: string | null;
  /** Rises with every change, by a person or by the agent. */
  revision: number;
  controls: Control[];
}

export interface ControlChange {
  /** A control's id, or its category. */
  id: string;
  /** Null withdraws an earlier choice. */
  value: ControlValue | null;
  /** The revision that the choice was made from. */
  revision: number;
}

export interface Model {
  id: string;
  label: string;
  efforts: string[];
  /** Whether it takes images. */
  images: boolean;
}
