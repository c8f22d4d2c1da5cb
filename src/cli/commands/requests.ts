import { wordsToValues } from "../../approvals/answers.ts";
import { openLibrary } from "../../library/library.ts";
import type { Request } from "../../model/request.ts";
import { safeLine } from "../../model/wording.ts";
import { type ExitCode, type Flags, print } from "../output.ts";
import { renderHowToDecide, renderRequest } from "../render/request.ts";
import { clip } from "../text.ts";

type OptionFlags = Flags & { option?: string; always?: boolean; reason?: string };

export async function inbox(id: string | undefined, flags: Flags): Promise<ExitCode> {
  const belay = await openLibrary();
  const render = (request: Request): string =>
    `${renderRequest(request, id !== undefined)}\n${request.status === "pending" ? renderHowToDecide(request) : `  ${request.status}`}`;
  const requests = id === undefined ? await belay.inbox() : [await belay.request(id)];
  return print(flags, requests, () => requests.map(render).join("\n\n") || "Nothing needs you.");
}

export async function approve(id: string, flags: OptionFlags): Promise<ExitCode> {
  return print(
    flags,
    await (await openLibrary()).decide(id, { type: "approve", option: flags.option, always: flags.always }),
    renderDecided,
  );
}

export async function reject(id: string, flags: OptionFlags): Promise<ExitCode> {
  return print(
    flags,
    await (await openLibrary()).decide(id, { type: "reject", option: flags.option, reason: flags.reason }),
    renderDecided,
  );
}

export async function answer(id: string, words: string[], flags: Flags): Promise<ExitCode> {
  const belay = await openLibrary();
  const request = await belay.request(id);
  const values = request.kind === "approval" ? {} : wordsToValues(request.fields, words);
  return print(flags, await belay.decide(request.id, { type: "answer", values }), renderDecided);
}

function renderDecided({ id, status, title }: Request): string {
  return `${id} ${status}: ${clip(safeLine(title), 80)}`;
}
