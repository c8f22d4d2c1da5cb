import { BelayError } from "../model/error.ts";
import type { AgentConnection, Control, ControlCategory } from "./adapter.ts";
import type { Agent } from "./agent.ts";

// The model goes first, because it decides which efforts and modes there are.
const ORDER: ControlCategory[] = ["model", "effort", "mode"];

/** Checks each choice against the live session, and sends only those that differ. Nothing stands in for a choice. */
export async function applyControls(
  agent: Agent,
  choices: Partial<Record<ControlCategory, string | null>>,
): Promise<void> {
  const { connection, profile } = agent;
  for (const category of ORDER) {
    const wanted = profile.requiredControls[category] ?? choices[category];
    if (!wanted) continue;
    const control = controlFor(connection, category);
    if (control?.value === wanted) continue;
    if (!control?.choices.includes(wanted)) {
      const offered = control ? `It offers: ${control.choices.join(", ")}.` : `It has no ${category} to choose.`;
      const hint =
        category === "mode"
          ? "update it: without that mode it would not ask."
          : `start a task with another --${category}, or none.`;
      throw new BelayError("choice-unavailable", `${profile.label} has no ${category} "${wanted}". ${offered}`, hint);
    }
    await agent
      .step(`the change of ${category}`, () => connection.setControl(control.id, wanted))
      .catch((error: unknown) => {
        const unanswered = error instanceof BelayError && ["agent-timeout", "agent-exited"].includes(error.code);
        throw unanswered ? new BelayError("control-uncertain", error.message, error.hint) : error;
      });
    if (controlFor(connection, category)?.value !== wanted) {
      const message = `${profile.label} did not switch its ${category} to "${wanted}".`;
      throw new BelayError("choice-ignored", message, "check whether its own settings fix that choice.");
    }
  }
}

function controlFor(connection: AgentConnection, category: ControlCategory): Control | undefined {
  return connection.controls().find((control) => control.category === category);
}
