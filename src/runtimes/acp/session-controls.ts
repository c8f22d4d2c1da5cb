import * as z from "zod";
import type { Control, ControlCategory } from "../adapter.ts";
import { listOf, maybe, text } from "../wire.ts";

const CATEGORIES = new Map<string | undefined, ControlCategory>([
  ["model", "model"],
  ["mode", "mode"],
  ["thought_level", "effort"],
]);

const value = z.object({ value: z.string() }).transform((option) => [option.value]);
const group = z.object({ options: listOf(value) }).transform(({ options }) => options.flat());

const state = z.object({
  configOptions: maybe(
    listOf(
      z.object({ id: z.string(), category: text, currentValue: z.string(), options: listOf(z.union([value, group])) }),
    ),
  ),
  modes: maybe(z.object({ currentModeId: z.string(), availableModes: listOf(z.object({ id: z.string() })) })),
  models: maybe(z.object({ currentModelId: z.string(), availableModels: listOf(z.object({ modelId: z.string() })) })),
});

type Send = (method: string, params: object) => Promise<unknown>;

/** A session's selectors. Config options are the current way; `modes` and `models` are older, with a method each. */
export class SessionControls {
  #options: Control[] = [];
  readonly #older = new Map<string, Control & { method: string }>();

  /** Takes in whatever selectors a session reply or an update carries. */
  observe(message: unknown): void {
    const { configOptions, modes, models } = state.safeParse(message).data ?? {};
    if (configOptions) {
      this.#options = configOptions.map(({ id, category, currentValue, options }) => ({
        id,
        category: CATEGORIES.get(category ?? id) ?? null,
        value: currentValue,
        choices: options.flat(),
      }));
    }
    if (modes) {
      const choices = modes.availableModes.map(({ id }) => id);
      this.#older.set("modeId", {
        id: "modeId",
        category: "mode",
        value: modes.currentModeId,
        choices,
        method: "session/set_mode",
      });
    }
    if (models) {
      const choices = models.availableModels.map(({ modelId }) => modelId);
      this.#older.set("modelId", {
        id: "modelId",
        category: "model",
        value: models.currentModelId,
        choices,
        method: "session/set_model",
      });
    }
  }

  list(): Control[] {
    const superseded = this.#options.map(({ category }) => category);
    return [...this.#options, ...[...this.#older.values()].filter(({ category }) => !superseded.includes(category))];
  }

  async set(id: string, value: string, send: Send): Promise<void> {
    const older = this.#older.get(id);
    if (older) {
      await send(older.method, { [id]: value });
      older.value = value;
    } else {
      // The change counts only as far as the reply shows it.
      this.observe(await send("session/set_config_option", { configId: id, value }));
    }
  }
}
