import { join } from "node:path";
import type { Launcher } from "../model/manifest.ts";
import { secretValues } from "../secrets/variables.ts";
import { readSettingsText } from "./footprint.ts";
import { profileOf } from "./registry.ts";
import { sensitiveNames } from "./variables.ts";

/** A variable that is set in a `.env` file, or in a JSON file's table of them. */
const ASSIGNMENT = /\b([A-Z][A-Z\d_]+)"?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))/g;

/** The secrets among the variables that an agent sets from its own files. Its commands inherit those, and may print them. */
export function secretsInFiles({ runtime, statePaths }: Pick<Launcher, "runtime" | "statePaths">): string[] {
  const { footprint, environment } = profileOf(runtime);
  const files = [...(footprint?.(process.env).variableFiles ?? []), ...statePaths.map((path) => join(path, ".env"))];
  const sensitive = sensitiveNames(environment.names);
  return [...readSettingsText(files).matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) => {
    const value = double ?? single ?? bare ?? "";
    // A value such as `$NAME` only refers to another variable.
    return value.startsWith("$") ? [] : secretValues({ [name]: value }, { sensitive, listed: [] });
  });
}
