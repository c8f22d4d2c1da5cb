// Controls as the protocol's config options.

import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import type { Control, ControlValue } from "../model/control.ts";
import { BelayError } from "../model/error.ts";
import type { Abilities } from "./context.ts";

const CATEGORIES = { model: "model", effort: "thought_level", mode: "mode" };
/** An option must have a value, also where none is in effect or known. */
const UNSET = { value: "belay:unset", name: "Not chosen" };
const ON_OR_OFF = [
  { value: "true", name: "On" },
  { value: "false", name: "Off" },
];

export function toOption(control: Control, { switches }: Abilities): SessionConfigOption {
  const head = { id: control.id, name: control.label, category: control.category && CATEGORIES[control.category] };
  if (control.type === "boolean")
    return switches
      ? { ...head, type: "boolean", currentValue: control.value }
      : { ...head, type: "select", currentValue: String(control.value), options: ON_OR_OFF };
  const options = control.choices.map(({ value, label }) => ({ value, name: label }));
  const current = control.value === null ? UNSET : { value: control.value, name: control.value };
  if (!options.some(({ value }) => value === current.value)) options.unshift(current);
  return { ...head, type: "select", currentValue: current.value, options };
}

/** The control and the value that the editor means. Null withdraws a choice. */
export function readChoice(controls: Control[], id: string, given: ControlValue): [Control, ControlValue | null] {
  const control = controls.find((each) => each.id === id);
  if (!control) {
    const hint =
      controls.length > 0 ? `choose one of: ${controls.map((each) => each.id).join(", ")}.` : "send a prompt.";
    throw new BelayError("choice-unavailable", `The session has no option "${id}" now.`, hint);
  }
  if (control.type === "select" && given === UNSET.value) return [control, null];
  const offered = (control.type === "select" ? control.choices : ON_OR_OFF).map(({ value }) => value);
  const value = String(given);
  if (offered.includes(value) || value === control.value)
    return [control, control.type === "boolean" ? value === "true" : value];
  const hint = `choose one of: ${offered.join(", ")}.`;
  throw new BelayError("choice-unavailable", `${control.label} has no choice "${value}".`, hint);
}
