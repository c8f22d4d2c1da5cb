import { readFileSync } from "node:fs";
import { BelayError, errorCode } from "../model/error.ts";
import { type HomeSettings, resolveSettingsPath } from "./home-settings.ts";

/** A certificate or a key, by the path that is written under `section`. */
export function readPem(settings: HomeSettings, written: string, section = "cluster"): Buffer {
  const path = resolveSettingsPath(settings, written);
  try {
    return readFileSync(path);
  } catch (cause) {
    const message = `${path} cannot be read (${errorCode(cause)}).`;
    throw new BelayError("invalid-settings", message, `correct the path under \`${section}\` in ${settings.file}.`);
  }
}
