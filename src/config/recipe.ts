import { join, posix } from "node:path";
import * as z from "zod";
import { sealed } from "../model/digest.ts";
import type { PreviewStep, Recipe } from "../model/preview.ts";
import {
  duration,
  parseSettings,
  readSettingsFile,
  section,
  shellCommand,
  texts,
  variableName,
} from "./settings-file.ts";

const MAX_STEPS = 32;

const name = z.string().regex(/^[a-z][a-z0-9-]{0,31}$/, "must be a short name in lower case, such as web.");
const step = {
  run: shellCommand,
  cwd: z
    .string()
    .refine((path) => !/^(\/|\.\.(\/|$))/.test(posix.normalize(path)), "must be a folder inside the repository.")
    .default("."),
  env: z.record(variableName, z.string()).default({}),
  needs: texts,
};
const ready = section({
  http: z
    .string()
    .regex(/^\/[!-~]*$/, "must be a path that starts with /, such as /health.")
    .optional(),
  command: shellCommand.optional(),
});
/** A command alone stands for `run`. */
const steps = <Schema extends z.ZodType>(schema: Schema) =>
  z
    .record(
      name,
      z.preprocess((value) => (typeof value === "string" ? { run: value } : value), schema),
    )
    .default({});

const schema = section({
  jobs: steps(section({ ...step, timeout: duration("10m") })),
  services: steps(section({ ...step, timeout: duration("60s"), ready: ready.prefault({}) })),
  open: z.string().toLowerCase().optional(),
}).transform(({ jobs, services, open }, context): Recipe => {
  const all = [
    ...Object.entries(jobs).map(([name, job]) => ({
      name,
      type: "job" as const,
      ready: {} as z.infer<typeof ready>,
      ...job,
    })),
    ...Object.entries(services).map(([name, service]) => ({ name, type: "service" as const, ...service })),
  ].map(
    ({ timeout, ready: { http = null, command = null }, ...rest }): PreviewStep => ({
      ...rest,
      ready: { http, command },
      timeoutMs: timeout,
    }),
  );
  const names = Object.keys(services);
  const opened = open ?? (names.length === 1 ? names[0] : undefined) ?? "";
  const [path, message] = findFault(all, opened) ?? [];
  if (message) context.issues.push({ code: "custom", input: undefined, path, message });
  return sealed({ steps: all, open: opened });
});

export function recipeFile(repository: string): string {
  return join(repository, ".belay", "preview.yaml");
}

export function readRecipe(file: string): Recipe {
  return readSettingsFile(file, schema);
}

/** `file` is the name for it in an error. */
export function parseRecipe(file: string, source: string): Recipe {
  return parseSettings(file, source, schema);
}

function findFault(all: PreviewStep[], open: string): [path: string[], message: string] | undefined {
  const services = all.filter(({ type }) => type === "service").map((service) => service.name);
  if (services.length === 0) return [["services"], "must have at least one entry, such as `web: npm run dev`."];
  if (all.length > MAX_STEPS) return [["services"], `and jobs must be at most ${MAX_STEPS} in all.`];
  if (!services.includes(open)) return [["open"], `must name the service to show, one of: ${services.join(", ")}.`];
  for (const { name, type, needs } of all) {
    if (type === "job" && services.includes(name)) return [["jobs", name], "has the name of a service. Rename one."];
    const unknown = needs.find((need) => !all.some((other) => other.name === need));
    if (unknown !== undefined) return [[`${type}s`, name, "needs"], `names "${unknown}", which is no job or service.`];
    const needed = new Set(needs);
    for (const need of needed)
      for (const next of all.find((other) => other.name === need)?.needs ?? []) needed.add(next);
    if (needed.has(name)) return [[`${type}s`, name, "needs"], `leads back to ${name}, so it could never start.`];
  }
  return undefined;
}
