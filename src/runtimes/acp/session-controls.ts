import * as z from "zod";
import type { Control, ControlCategory, ControlValue } from "../../model/control.ts";
import { listOf, maybe, text } from "../wire.ts";

const CATEGORIES = new Map<string, ControlCategory>([
  ["model", "model"],
  ["mode", "mode"],
  ["thought_level", "effort"],
]);

const choice = z
  .object({ value: z.string(), name: text })
  .transform(({ value, name }) => [{ value, label: name ?? value }]);
const group = z.object({ options: listOf(choice) }).transform(({ options }) => options.flat());
const option = z.object({
  id: z.string(),
  name: text,
  category: text,
  currentValue: z.union([z.string(), z.boolean()]),
  options: listOf(z.union([choice, group])).catch([]),
});
const withOptions = z.object({ configOptions: listOf(option) });
const withOlder = z.object({
  currentModeId: text,
  modes: maybe(
    z.object({ currentModeId: z.string(), availableModes: listOf(z.object({ id: z.string(), name: text })) }),
  ),
  models: maybe(
    z.object({ currentModelId: z.string(), availableModels: listOf(z.object({ modelId: z.string(), name: text })) }),
  ),
});

export function readConfigOptions(message: unknown): Control[] | undefined {
  return withOptions
    .safeParse(message)
    .data?.configOptions.map(({ id, name, category, currentValue: value, options }) => ({
      id,
      label: name ?? id,
      category: CATEGORIES.get(category ?? id) ?? null,
      ...(typeof value === "boolean" ? { type: "boolean", value } : { type: "select", value, choices: options.flat() }),
    }));
}

type Send = (method: string, params: object) => Promise<unknown>;

/** A session's selectors. Config options are the current way; `modes` and `models` are older, with a method each. */
export class SessionControls {
  #options: Control[] = [];
  readonly #older = new Map<string, Control>();

  /** Takes in whatever selectors a session reply or an update carries. */
  observe(message: unknown): void {
    this.#options = readConfigOptions(message) ?? this.#options;
    const { modes, models, currentModeId } = withOlder.safeParse(message).data ?? {};
    const mode = this.#older.get("mode");
    if (mode && currentModeId) mode.value = currentModeId;
    if (modes)
      this.#keepOlder(
        "mode",
        modes.currentModeId,
        modes.availableModes.map(({ id, name }) => [id, name]),
      );
    if (models)
      this.#keepOlder(
        "model",
        models.currentModelId,
        models.availableModels.map(({ modelId, name }) => [modelId, name]),
      );
  }

  list(): Control[] {
    const superseded = this.#options.map(({ category }) => category);
    return [...this.#options, ...[...this.#older.values()].filter(({ category }) => !superseded.includes(category))];
  }

  async set(id: string, value: ControlValue, send: Send): Promise<void> {
    const older = this.#options.some((control) => control.id === id) ? undefined : this.#older.get(id);
    if (older) {
      await send(`session/set_${id}`, { [`${id}Id`]: value });
      older.value = value;
    } else {
      // The change counts only as far as the reply shows it.
      this.observe(
        await send("session/set_config_option", {
          configId: id,
          value,
          ...(typeof value === "boolean" && { type: "boolean" }),
        }),
      );
    }
  }

  #keepOlder(id: "mode" | "model", value: string, offered: [string, string | undefined][]): void {
    const choices = offered.map(([value, label = value]) => ({ value, label }));
    this.#older.set(id, { id, label: id, category: id, type: "select", value, choices });
  }
}
