import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { BelayError } from "../../model/error.ts";
import { isObject } from "../../model/json.ts";
import { readSmallText } from "../../process/paths.ts";
import { maybe, text } from "../wire.ts";

const STRING = /("(?:\\.|[^"\\])*")/.source;
const COMMENT = new RegExp(`${STRING}|//.*|/\\*[^]*?\\*/`, "g");
const TRAILING_COMMA = new RegExp(`${STRING}|,(?=\\s*[}\\]])`, "g");

const settings = z.looseObject({
  $schema: text,
  shell: text,
  instructions: z.array(z.string()).optional(),
  plugin: z.array(z.union([z.string(), z.tuple([z.string()], z.unknown())])).optional(),
  skills: maybe(z.looseObject({ paths: z.array(z.string()).optional() })),
});
export type Settings = z.infer<typeof settings>;

/** The settings in those of the files that exist. */
export function readSettings(files: string[], env: Record<string, string>): Settings[] {
  return files.filter(existsSync).map((file) => parseSettings(readSmallText(file), file, env));
}

/** Reads JSON with comments as OpenCode does. Paths that are relative to the file come back absolute. */
export function parseSettings(source: string, file: string, env: Record<string, string>): Settings {
  const locate = (path: string): string => resolve(dirname(file), path);
  const json = source
    .replace(/\{env:([^}]+)\}/g, (_, name: string) => env[name] ?? "")
    .replace(/(?<=\{file:)[^~/}][^}]*/g, (path) => JSON.stringify(locate(path)).slice(1, -1))
    .replace(COMMENT, "$1")
    .replace(TRAILING_COMMA, "$1");
  try {
    const { plugin = [], ...rest } = settings.parse(JSON.parse(json.trim() || "{}"));
    const find = (name: string): string => (name.startsWith(".") ? locate(name) : name);
    return { ...rest, plugin: plugin.map((one) => (Array.isArray(one) ? [find(one[0]), one[1]] : find(one))) };
  } catch {
    // The parser's own message is left out, because it quotes the text, which may be a key.
    throw new BelayError("invalid-settings", `${file} does not hold valid OpenCode settings.`, "correct it.");
  }
}

/** Later layers win, except that instructions and plugins add up. */
export function mergeSettings(layers: Settings[]): Settings {
  return {
    ...layers.reduce<object>(mergeDeep, {}),
    instructions: layers.flatMap((layer) => layer.instructions ?? []),
    plugin: layers.flatMap((layer) => layer.plugin ?? []),
  };
}

function mergeDeep(under: object, over: object): object {
  const merged = new Map<string, unknown>(Object.entries(under));
  for (const [key, value] of Object.entries(over)) {
    const old = merged.get(key);
    merged.set(key, isObject(old) && isObject(value) ? mergeDeep(old, value) : value);
  }
  return Object.fromEntries(merged);
}
