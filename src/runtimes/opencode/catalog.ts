import * as z from "zod";
import type { Control, Model } from "../../model/control.ts";
import { isObject } from "../../model/json.ts";
import { anyObject, listOf, maybe, text } from "../wire.ts";

const SECRET_NAME = /(key|token|secret|password|authorization|cookie)$/i;
/** A provider that needs no key is given a word such as "public", which must not be masked wherever it appears. */
const PLACEHOLDER = /^[a-z]{0,10}$/i;

const model = z.object({
  id: z.string(),
  name: text,
  capabilities: maybe(z.object({ input: z.object({ image: z.boolean() }) })),
  limit: maybe(z.object({ context: z.number() })),
  variants: anyObject.catch({}),
});
export const providerList = z.object({ providers: listOf(z.looseObject({ id: z.string(), models: anyObject })) });

/** The keys that OpenCode echoes with its providers and settings. */
export function secretsIn(value: unknown, name = ""): string[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, inner]) => secretsIn(inner, key));
  if (typeof value !== "string" || !SECRET_NAME.test(name)) return [];
  return [value.replace(/^(Bearer|Basic) /i, "")].filter((secret) => !PLACEHOLDER.test(secret));
}

/** The models of the connected providers, and the choice among them, which travels with the prompt. */
export class Catalog {
  readonly models: (Model & { contextSize?: number })[];
  readonly #chosen = new Map<string, string | undefined>();

  constructor({ providers }: z.infer<typeof providerList>) {
    this.models = providers.flatMap((provider) =>
      listOf(model)
        .parse(Object.values(provider.models))
        .map(({ id, name, capabilities, limit, variants }) => ({
          id: `${provider.id}/${id}`,
          label: name ?? id,
          efforts: Object.keys(variants),
          images: capabilities?.input.image ?? false,
          contextSize: limit?.context,
        })),
    );
  }

  get current(): Catalog["models"][number] | undefined {
    return this.models.find(({ id }) => id === this.#chosen.get("model"));
  }

  choose(control: string, value: string | undefined): void {
    this.#chosen.set(control, value);
    if (!this.current?.efforts.includes(this.#chosen.get("effort") ?? "")) this.#chosen.delete("effort");
  }

  controls(): Control[] {
    const select = (id: "model" | "effort", label: string, choices: { value: string; label: string }[]): Control[] =>
      choices.length ? [{ id, label, category: id, type: "select", value: this.#chosen.get(id) ?? null, choices }] : [];
    const models = this.models.map(({ id, label }) => ({ value: id, label }));
    const efforts = (this.current?.efforts ?? []).map((value) => ({ value, label: value }));
    return [...select("model", "Model", models), ...select("effort", "Effort", efforts)];
  }

  promptFields(): { model?: { providerID: string; modelID: string }; variant?: string } {
    const [providerID, ...rest] = this.#chosen.get("model")?.split("/") ?? [];
    return providerID ? { model: { providerID, modelID: rest.join("/") }, variant: this.#chosen.get("effort") } : {};
  }
}
