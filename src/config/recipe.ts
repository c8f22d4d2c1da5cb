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
  /** The shell command. */
  run: shellCommand,
  /** The folder of the repository to run it in. */
  cwd: z
    .string()
    .refine((path) => !/^(\/|\.\.(\/|$))/.test(posix.normalize(path)), "must be a folder inside the repository.")
    .default("."),
  /** Its variables. A port variable in a value is filled in. A secret is refused. */
  env: z.record(variableName, z.string()).default({}),
  /** The jobs that must have succeeded first, and the services that must be ready. */
  needs: texts,
};
const ready = section({
  /** A path that must answer with a status below 400. */
  http: z
    .string()
    .regex(/^\/[!-~]*$/, "must be a path that starts with /, such as /health.")
    .optional(),
  /** A command that must exit with 0, for a service without a port. */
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

/** The reference and the JSON Schema are made from this, and from the doc comment of each key. */
export const recipeSettings = section({
  /** Commands that must exit with 0, each under a short name. One may be a command alone. */
  jobs: steps(
    section({
      ...step,
      /** How long it has to succeed. */
      timeout: duration("10m"),
    }),
  ),
  /**
   * Commands that must become ready and keep running, each under a short name. One may be a command alone. A
   * recipe needs at least one.
   */
  services: steps(
    section({
      ...step,
      /** How long it has to become ready. */
      timeout: duration("60s"),
      /** How to tell that it is ready. By default, it is ready once its port takes a connection. */
      ready: ready.prefault({}),
    }),
  ),
  /** The service that the preview's address leads to. With one service, leave it out. */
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
  return readSettingsFile(file, recipeSettings);
}

/** `file` is the name for it in an error. */
export function parseRecipe(file: string, source: string): Recipe {
  return parseSettings(file, source, recipeSettings);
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
