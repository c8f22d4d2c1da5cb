// OpenCode expands a slash command only if it comes by a route of its own.

import type { SessionCommandData } from "@opencode-ai/sdk/v2/types";
import * as z from "zod";
import { ignore } from "../../diagnostics/log.ts";
import { BelayError } from "../../model/error.ts";
import type { PromptPart } from "../adapter.ts";
import { fileAsText, offeredCommands, slashCommandIn } from "../neutral.ts";
import { listOf, maybe, text } from "../wire.ts";
import type { Context } from "./context.ts";
import { actsFreely } from "./rules.ts";

const SHELL_OUTPUT = /!`([^`]+)`/g;

const commandList = listOf(
  z.object({ name: z.string(), agent: text, description: text, subtask: maybe(z.boolean()), template: text }),
);

type CommandBody = NonNullable<SessionCommandData["body"]>;

/** The request for a prompt that starts with a command that OpenCode knows. `subagents` are those agents' names. */
export async function commandRequest(
  context: Context,
  parts: PromptPart[],
  subagents: string[],
): Promise<CommandBody | undefined> {
  const { server, shell, readOnly } = context;
  if (!readOnly) void offerCommands(context).catch(ignore("the list only serves completion"));
  const typed = readOnly ? undefined : slashCommandIn(parts);
  const command = typed && (await server.get("/command", commandList)).find(({ name }) => name === typed.name);
  if (!typed || !command) return undefined;
  if ((command.subtask ?? subagents.includes(command.agent ?? "")) && !actsFreely(context)) {
    const message = `/${command.name} runs in a subagent of OpenCode's, which would act without asking. Nothing was sent.`;
    throw new BelayError("operation-unsupported", message, "set `subtask: false` for it, or use the preset `auto`.", {
      option: "approvals",
    });
  }
  // The person asked for these by naming the command, and OpenCode runs them with no request.
  const template = (command.template ?? "").replaceAll("$ARGUMENTS", () => typed.rest);
  for (const [, line = ""] of template.matchAll(SHELL_OUTPUT)) shell.admit(line);
  return { command: command.name, arguments: typed.rest, parts: parts.slice(1).map(asFile) };
}

async function offerCommands({ server, host }: Context): Promise<void> {
  host.emit(offeredCommands(await server.get("/command", commandList)));
}

/** Beside a command, it takes only files. */
export function asFile(part: PromptPart): NonNullable<CommandBody["parts"]>[number] {
  if (part.type === "image")
    return {
      type: "file",
      mime: part.mimeType,
      filename: part.name,
      url: `data:${part.mimeType};base64,${part.base64}`,
    };
  const content = Buffer.from(part.type === "file" ? fileAsText(part) : part.text).toString("base64");
  return { type: "file", mime: "text/plain", filename: "context", url: `data:text/plain;base64,${content}` };
}
