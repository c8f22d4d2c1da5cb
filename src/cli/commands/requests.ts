import * as z from "zod";
import { wordsToValues } from "../../approvals/answers.ts";
import type { Decision, Request } from "../../model/request.ts";
import { safeLine } from "../../model/wording.ts";
import type { Client } from "../../operations/client.ts";
import { flag, id, option } from "../../operations/fields.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import type { ExitCode, Flags } from "../output.ts";
import { print } from "../output.ts";
import { renderHowToDecide, renderRequest } from "../render/request.ts";
import { clip } from "../text.ts";

export const inbox = command({
  summary: "List pending approvals and questions, or show one in full",
  group: "Decide",
  arguments: "[id]",
  examples: [
    { line: "belay inbox", does: "See what waits for you" },
    { line: "belay inbox 8r5v", does: "Read one request in full" },
  ],
  json: "`Request[]`",
  own: { id: id.optional() },
  async action(_, flags) {
    const belay = await connect();
    const render = (request: Request): string =>
      `${renderRequest(request, flags.id !== undefined)}\n${request.status === "pending" ? renderHowToDecide(request) : `  ${request.status}`}`;
    const requests =
      flags.id === undefined ? await belay.call("inbox", {}) : [await belay.call("request", { request: flags.id })];
    return print(flags, requests, () => requests.map(render).join("\n\n") || "No request is waiting.");
  },
});

export const approve = command({
  summary: "Allow a request, once",
  group: "Decide",
  arguments: "<id>",
  examples: [
    { line: "belay approve 8r5v", does: "Allow it this once" },
    { line: "belay approve 8r5v --always", does: "Allow a host for this repository from now on" },
  ],
  json: "`Request`",
  own: {
    id,
    option: option(z.string(), "id", "choose another of the agent's options, such as a remembered one"),
    always: flag("for a host: also allow it for this repository from now on"),
  },
  action: async (_, flags) =>
    decide(await connect(), flags, { type: "approve", option: flags.option, always: flags.always }),
});

export const reject = command({
  summary: "Reject a request",
  group: "Decide",
  arguments: "<id>",
  examples: [
    { line: 'belay reject 8r5v --reason "use the test database"', does: "Refuse, and say what to do instead" },
  ],
  json: "`Request`",
  own: {
    id,
    option: option(z.string(), "id", "choose another of the agent's options"),
    reason: option(z.string(), "text", "tell the agent why"),
  },
  action: async (_, flags) =>
    decide(await connect(), flags, { type: "reject", option: flags.option, reason: flags.reason }),
});

export const answer = command({
  summary: "Answer a question or form, in order or as name=value",
  group: "Decide",
  arguments: "<id> [values...]",
  examples: [
    { line: "belay answer 8r5v postgres", does: "Answer a question" },
    { line: "belay answer 8r5v region=eu replicas=2", does: "Fill in a form" },
  ],
  json: "`Request`",
  own: { id, values: z.array(z.string()) },
  async action(_, flags) {
    const belay = await connect();
    const request = await belay.call("request", { request: flags.id });
    const values = request.kind === "approval" ? {} : wordsToValues(request.fields, flags.values);
    return decide(belay, flags, { type: "answer", values });
  },
});

async function decide(belay: Client, flags: Flags & { id: string }, decision: Decision): Promise<ExitCode> {
  const decided = await belay.call("decide", { request: flags.id, decision });
  return print(flags, decided, ({ id, status, title }) => `${id} ${status}: ${clip(safeLine(title), 80)}`);
}
