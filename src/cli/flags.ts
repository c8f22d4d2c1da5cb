// Turns a command's fields into arguments and flags, and what was typed back into fields.

import { Option, type Command as Parser } from "commander";
import * as z from "zod";
import { BelayError } from "../model/error.ts";
import { fromText, innerOf, parseFields } from "../operations/input.ts";
import type { Command } from "./command.ts";
import type { ExitCode } from "./output.ts";
import { readPrompt } from "./read-prompt.ts";
import { withScreen } from "./screen.ts";
import { flagOf } from "./words.ts";

const LETTERS: Record<string, string> = { message: "-m, ", follow: "-f, " };

export const JSON_FLAG = new Option("--json", "print JSON, and never prompt");

export function addCommand(program: Parser, name: string, command: Command, finish: (code: ExitCode) => void): void {
  const { input = {}, own = {}, arguments: positional = "" } = command;
  const takesTask = positional.startsWith("<task>");
  // Inside a task's worktree any of them may turn out to be the last, so `withTask` says which are missing.
  const parser = program
    .command(`${name} ${takesTask ? positional.replaceAll("<", "[").replaceAll(">", "]") : positional}`.trim())
    .description(command.summary)
    .helpGroup(`${command.group}:`);
  const options = optionsOf(command);
  for (const { option } of options) parser.addOption(option);
  parser.addOption(JSON_FLAG);
  if (takesTask) parser.usage(`[options] ${positional.replace("<task>", "[task]")}`);
  parser.addHelpText("after", () => endOfHelp(parser, command));
  parser.action(async () => {
    const words = takesTask ? await withTask(parser, positional) : parser.args;
    const fields: z.ZodRawShape = { ...input, ...own };
    const typed = [
      ...parser.registeredArguments.map((argument, position) => {
        const word = words[position];
        const field = fields[argument.name()];
        return [
          argument.name(),
          argument.variadic ? words.slice(position) : word !== undefined && field ? fromText(field, word) : word,
        ];
      }),
      ...options.map(({ field, option }) => [field, parser.getOptionValue(option.attributeName())]),
    ].filter(([, value]) => value !== undefined);
    const given = Object.fromEntries(typed.filter(([field]) => !(field in own)));
    const flags = parseFields(own, Object.fromEntries(typed.filter(([field]) => field in own)));
    if (given.prompt === "-") given.prompt = await readPrompt();
    const json: boolean | undefined = parser.getOptionValue("json");
    finish(await withScreen(json, () => command.action(given, { ...flags, json })));
  });
}

/** The fields that are flags. */
export function optionsOf({ input, own }: Command): { field: string; option: Option }[] {
  return Object.entries({ ...input, ...own }).flatMap(([field, schema]) => {
    const option = optionFor(field, schema);
    return option ? { field, option } : [];
  });
}

function endOfHelp(parser: Parser, { more, examples, json }: Command): string {
  const wrap = (text: string): string => parser.createHelp().boxWrap(text, process.stdout.columns || 80);
  const shown = examples.map(({ line, does }) => `  # ${does}\n  ${line}`).join("\n\n");
  const parts = [
    more && (more.includes("\n") ? more : wrap(more)),
    wrap(`With --json: ${json}.`),
    `Examples:\n${shown}`,
  ];
  return `\n${parts.filter(Boolean).join("\n\n")}`;
}

/** The arguments, after the id of the task whose worktree this is if they name none. */
async function withTask(parser: Parser, positional: string): Promise<string[]> {
  const { args, registeredArguments: slots } = parser;
  const hasRoom = args.length < slots.length || slots.at(-1)?.variadic;
  const here = hasRoom ? await (await import("./here.ts")).taskHere(args[0]) : undefined;
  const words = here ? [here, ...args] : args;
  const missing = positional.match(/(?<=<)\w+/g)?.[words.length];
  if (missing === "task")
    throw new BelayError("usage", "missing required argument 'task'", "give a task's id. `belay list` shows them.");
  if (missing) parser.error(`error: missing required argument '${missing}'`, { code: "commander.missingArgument" });
  return words;
}

/** A switch needs a description to be a flag, and any other field also a title for its value. */
function optionFor(field: string, schema: z.core.$ZodType): Option | undefined {
  const { title, description } = z.globalRegistry.get(schema) ?? {};
  const inner = innerOf(schema);
  const flag = `${LETTERS[field] ?? ""}${flagOf(field)}`;
  if (inner instanceof z.ZodBoolean && description)
    return new Option(flag, flag.startsWith("--no-") ? `do not ${description}` : description);
  if (!title) return undefined;
  const remark =
    inner instanceof z.ZodArray ? " (repeats)" : inner instanceof z.ZodEnum ? ` (${inner.options.join(", ")})` : "";
  return new Option(`${flag} <${title}>`, description + remark).argParser((text: string, earlier: unknown) =>
    inner instanceof z.ZodArray ? [earlier ?? [], fromText(inner.element, text)].flat() : fromText(inner, text),
  );
}
