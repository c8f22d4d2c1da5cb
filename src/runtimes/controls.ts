import type { Control, ControlValue } from "../model/control.ts";
import { BelayError } from "../model/error.ts";
import type { TaskSettings } from "../model/manifest.ts";
import { step } from "../model/step.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Agent } from "./agent.ts";
import type { Profile } from "./profile.ts";

const SENSITIVE_ID = /api.?key|password|secret|credential|(^|[_-])token$/i;

type Choices = Pick<TaskSettings, "model" | "effort" | "controls">;

/** `key` is a control's id, or its category. */
export function findControl(controls: Control[], key: string): Control | undefined {
  return controls.find(({ category }) => category === key) ?? controls.find(({ id }) => id === key);
}

/** The values that were chosen, by key. The model is first, because it decides what else there is to choose. */
export function chosenValues({ model, effort, controls }: Choices, profile: Profile): [string, ControlValue][] {
  const all = Object.entries({ model, effort, ...controls, ...profile.requiredControls });
  return all.flatMap(([key, value]) => (value == null ? [] : [[key, value] as [string, ControlValue]]));
}

/** The control, if it offers the value. Anything else is refused: nothing stands in for a choice. */
export function requireOffered(controls: Control[], key: string, value: ControlValue, profile: Profile): Control {
  const control = findControl(controls, key);
  const hint = "see what there is, and change the choice.";
  if (!control)
    throw new BelayError("choice-unavailable", `${profile.label} has no ${key} to choose.`, hint, {
      next: step("controls"),
    });
  const offered = control.type === "select" ? control.choices.map((choice) => choice.value) : [true, false];
  if (control.value === value || offered.some((choice) => choice === value)) return control;
  throw new BelayError(
    "choice-unavailable",
    `${profile.label} has no ${key} ${JSON.stringify(value)}. It offers: ${offered.join(", ")}.`,
    hint,
  );
}

/** Checks each choice against the live session, and sends only those that differ. */
export async function applyControls(agent: Agent, settings: Choices): Promise<void> {
  const { connection, profile } = agent;
  const chosen = chosenValues(settings, profile);
  for (const [position, [key, wanted]] of chosen.entries()) {
    const control = requireOffered(connection.controls(), key, wanted, profile);
    if (control.value === wanted) continue;
    await agent.mutate(`the change of ${key}`, () => connection.setControl(control.id, wanted));
    // One change may undo an earlier one.
    for (const [earlier, value] of chosen.slice(0, position + 1)) {
      if (findControl(connection.controls(), earlier)?.value === value) continue;
      const message = `${profile.label} did not keep ${JSON.stringify(value)} as its ${earlier}.`;
      throw new BelayError(
        "choice-ignored",
        message,
        "check whether its own settings, or another choice, rule it out.",
      );
    }
  }
}

/** The controls as a person may have them. Ids and values go back to the agent, so any that hold a secret are left out. */
export function offerControls(controls: Control[], profile: Profile, redactor: Redactor): Control[] {
  return controls
    .filter(({ id, value }) => !SENSITIVE_ID.test(id) && !redactor.finds(`${id} ${value}`))
    .map((control) => {
      if (control.type !== "select") return control;
      const required = profile.requiredControls?.[control.category ?? control.id];
      return {
        ...control,
        choices: control.choices.filter(({ value }) => !redactor.finds(value) && (!required || value === required)),
      };
    });
}
