import type { HomeSettings } from "../config/home-settings.ts";
import type { Remedy } from "../model/error.ts";
import { BelayError } from "../model/error.ts";
import { isObject } from "../model/json.ts";
import type { RuntimeManifest } from "../model/manifest.ts";
import { step } from "../model/step.ts";
import { profileOf } from "./registry.ts";

/** Why this runtime cannot design with this model, if so. `images` is what its live catalog says of the model. */
export function whyNoDesign(
  settings: HomeSettings,
  runtime: RuntimeManifest,
  model: string | null | undefined,
  images = true,
): BelayError | undefined {
  const { id, label } = profileOf(runtime.runtime);
  const pair = model ? `${label} with ${model}` : label;
  const refusal = (message: string, hint: string, remedy?: Remedy): BelayError =>
    new BelayError("design-unavailable", message, hint, remedy);
  const disabled = settings.design.disabled.find(
    (entry) =>
      profileOf(entry.runtime).id.toLowerCase() === id.toLowerCase() &&
      (entry.model === undefined || entry.model === model),
  );
  if (disabled)
    return refusal(
      `Design is disabled for ${pair}: ${disabled.reason}`,
      `choose another, or change \`design.disabled\` in ${settings.file}.`,
    );
  if (!images || runtime.operations.images !== "supported")
    return refusal(`${pair} takes no images, so it could not see its design.`, "choose a model that does.", {
      next: step("runtimes"),
    });
  return whyNoGuides(runtime);
}

export function whyNoGuides({
  runtime,
  capabilities: { sessionCapabilities: session },
}: RuntimeManifest): BelayError | undefined {
  const { label, design } = profileOf(runtime);
  if (!design?.needsDirectories || (isObject(session) && session.additionalDirectories)) return undefined;
  const message = `This release of ${label} takes no additional directories, so it could not read Design's guides.`;
  return new BelayError("design-unavailable", message, "use another release or runtime.");
}

export function requireDesign(...pair: Parameters<typeof whyNoDesign>): void {
  const refusal = whyNoDesign(...pair);
  if (refusal) throw refusal;
}
