import * as z from "zod";
import type { Control, Model } from "../../model/control.ts";
import { listOf, maybe, text } from "../wire.ts";

const listed = z
  .object({
    model: z.string(),
    displayName: text,
    hidden: maybe(z.boolean()),
    supportedReasoningEfforts: listOf(z.object({ reasoningEffort: z.string() })).catch([]),
    defaultReasoningEffort: text,
    inputModalities: maybe(listOf(z.string())),
  })
  .transform((entry) => ({
    id: entry.model,
    label: entry.displayName ?? entry.model,
    efforts: entry.supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort),
    images: entry.inputModalities?.includes("image") ?? true,
    hidden: entry.hidden,
    defaultEffort: entry.defaultReasoningEffort,
  }));

export const modelPage = z.object({ data: listOf(listed), nextCursor: text });
export type CatalogModel = Model & { hidden?: boolean; defaultEffort?: string };

/** Codex lists its built-in models whatever the provider, so the ones in use are added. It sends those images. */
export function offeredModels(catalog: CatalogModel[], inUse: (string | undefined)[]): CatalogModel[] {
  const unlisted = [...new Set(inUse)].flatMap((id) =>
    id && !catalog.some((model) => model.id === id) ? { id, label: id, efforts: [], images: true } : [],
  );
  return [...unlisted, ...catalog.filter(({ id, hidden }) => !hidden || inUse.includes(id))];
}

/** The model and effort of the next turn. Codex hears of a change when that turn starts. */
export class ModelChoice {
  readonly #models: CatalogModel[];
  readonly #thread: { model: string; effort?: string };
  readonly changes: { model?: string; effort?: string } = {};

  constructor(models: CatalogModel[], thread: { model: string; effort?: string }) {
    this.#models = models;
    this.#thread = thread;
  }

  get model(): CatalogModel | undefined {
    return this.#models.find(({ id }) => id === (this.changes.model ?? this.#thread.model));
  }

  get #effort(): string | undefined {
    return this.changes.effort ?? this.#thread.effort;
  }

  /** A mode names a model and an effort of its own. Null instructions are Codex's own for the mode. */
  get modeSettings(): object {
    return {
      model: this.changes.model ?? this.#thread.model,
      reasoning_effort: this.#effort ?? null,
      developer_instructions: null,
    };
  }

  controls(): Control[] {
    const effort = this.#effort ?? this.model?.defaultEffort;
    const efforts = [...new Set([...(this.model?.efforts ?? []), ...(effort ? [effort] : [])])];
    const models = this.#models.map(({ id, label }) => ({ value: id, label }));
    const controls = [
      { id: "model", label: "Model", category: "model", value: this.model?.id ?? null, choices: models },
      {
        id: "effort",
        label: "Reasoning effort",
        category: "effort",
        value: effort ?? null,
        choices: efforts.map((value) => ({ value, label: value })),
      },
    ] as const;
    return controls.filter(({ choices }) => choices.length > 0).map((control) => ({ ...control, type: "select" }));
  }

  set(id: string, value: string): void {
    this.changes[id === "model" ? "model" : "effort"] = value;
    // An effort that the new model lacks would fail the turn.
    if (id === "model" && this.#effort && !this.model?.efforts.includes(this.#effort)) {
      this.changes.effort = this.model?.defaultEffort;
    }
  }
}
