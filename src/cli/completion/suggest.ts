// Decides what can come next on a command line. It knows no shell.

import * as z from "zod";
import { safeLine } from "../../model/wording.ts";
import { innerOf } from "../../operations/input.ts";
import type { Named } from "../../store/names.ts";
import type { Catalog, Command } from "../command.ts";
import { JSON_FLAG, optionsOf } from "../flags.ts";
import { clip } from "../text.ts";
import { SOURCES, valuesOf } from "./sources.ts";

/** "files" leaves it to the shell, which knows how to quote their names. */
export type Suggestions = Named[] | "files";

const HELP = { id: "--help", title: "show the help" };
const VERSION = { id: "--version", title: "show the version" };
const TITLE_COLUMNS = 70;
/** Bash puts a suggestion on the line as it is, so it must need no quotes. */
const PLAIN_WORD = /^[\w.=-]+$/;

/** `words` are those after `belay`. The last is the one being typed, and may be empty. */
export async function suggest(catalog: Catalog, words: string[]): Promise<Suggestions> {
  const typed = words.at(-1) ?? "";
  const found = await candidates(catalog, words.slice(0, -1), typed);
  if (found === "files") return found;
  return found
    .filter(({ id }) => id.startsWith(typed) && PLAIN_WORD.test(id))
    .map(({ id, title }) => ({ id, title: clip(safeLine(title), TITLE_COLUMNS) }));
}

async function candidates(catalog: Catalog, [name, ...earlier]: string[], typed: string): Promise<Suggestions> {
  if (name === undefined) {
    if (typed.startsWith("-")) return [HELP, VERSION];
    const commands = await catalog.load(catalog.names.filter((each) => each.startsWith(typed)));
    return commands.map(([id, { summary }]) => ({ id, title: summary }));
  }
  const [[, command] = []] = await catalog.load([name]);
  if (!command) return [];
  const options = optionsOf(command);
  const fieldOf = (flag: string): string | undefined =>
    options.find(({ option }) => option.required && (option.long === flag || option.short === flag))?.field;

  const { awaited, position, takesFlags } = readWords(earlier, fieldOf);
  if (awaited) return valuesFor(name, command, awaited, typed);
  if (!takesFlags || !typed.startsWith("-")) {
    const field = argumentAt(command, position);
    if (field) return valuesFor(name, command, field, typed);
    if (!takesFlags) return [];
  }
  const [, flag, value = ""] = /^(--[\w-]+)=(.*)$/s.exec(typed) ?? [];
  if (flag) {
    const field = fieldOf(flag);
    const values = field ? await valuesFor(name, command, field, value) : [];
    return values === "files" ? values : values.map(({ id, title }) => ({ id: `${flag}=${id}`, title }));
  }
  const flags = [...options.map(({ option }) => option), JSON_FLAG];
  return [...flags.map(({ long = "", description }) => ({ id: long, title: description })), HELP];
}

interface Place {
  /** The field of the flag whose value comes next. */
  awaited: string | undefined;
  /** How many arguments there have been. */
  position: number;
  /** False after `--`. */
  takesFlags: boolean;
}

function readWords(words: string[], fieldOf: (flag: string) => string | undefined): Place {
  const place: Place = { awaited: undefined, position: 0, takesFlags: true };
  for (const word of words) {
    if (place.awaited) place.awaited = undefined;
    else if (!place.takesFlags || !/^-./.test(word)) place.position++;
    else if (word === "--") place.takesFlags = false;
    else place.awaited = fieldOf(word);
  }
  return place;
}

function argumentAt({ arguments: positional = "" }: Command, position: number): string | undefined {
  const fields: string[] = positional.match(/\w+/g) ?? [];
  return fields[position] ?? (positional.includes("...") ? fields.at(-1) : undefined);
}

async function valuesFor(name: string, { input, own }: Command, field: string, prefix: string): Promise<Suggestions> {
  const schema = own?.[field] ?? input?.[field];
  const inner = schema && innerOf(schema);
  const choices = inner instanceof z.ZodEnum ? inner.options.map(String) : undefined;
  const source = choices ?? SOURCES[`${name} ${field}`] ?? SOURCES[field] ?? [];
  return source === "file" ? "files" : valuesOf(source, prefix);
}
