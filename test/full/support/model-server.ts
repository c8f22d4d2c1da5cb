import { EventEmitter, once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { anthropic } from "./dialects/anthropic.ts";
import { chatCompletions, copilot, qwen } from "./dialects/chat-completions.ts";
import type { Dialect, Frame, Part, Step } from "./dialects/dialect.ts";
import { fixture } from "./dialects/fixture.ts";
import { gemini } from "./dialects/gemini.ts";
import { codex, grok, opencode } from "./dialects/responses.ts";

export type { Step };

const dialects = [anthropic, gemini, grok, opencode, codex, copilot, qwen, chatCompletions, fixture];

export interface ModelServer {
  /** A unix socket, because it can be reached from any network namespace. */
  socketPath: string;
  /** The JSON text of each main-loop request so far. */
  requests: readonly string[];
  /** The model that each of them named. */
  models: readonly string[];
  /** Resolves once the whole response to a request has been written. */
  answered(index: number): Promise<unknown>;
  /** Queues more steps. */
  add(...steps: Step[]): void;
  /** Drops the steps that are left, as after a turn that ended early, and queues these. */
  replace(...steps: Step[]): void;
  /** Resolves with `requests[index]` once it has arrived. */
  request(index: number): Promise<string>;
  close(): Promise<void>;
}

/** Starts a model that answers each request of an agent's main loop with the next step of the script. */
export async function startModelServer(script: Step[] = []): Promise<ModelServer> {
  const steps = [...script];
  const requests: string[] = [];
  const models: string[] = [];
  const endings: Promise<unknown>[] = [];
  const arrivals = new EventEmitter();
  let lastError: Step | undefined;

  function nextStep(): Step | undefined {
    const step = steps.shift() ?? lastError;
    lastError = step && "error" in step ? step : undefined;
    return step;
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const dialect = dialects.find((candidate) => candidate.serves(pathname, request.headers));
    if (!dialect) return void response.writeHead(404).end();
    const sideAnswer = dialect.answerSideCall(body, request.headers);
    if (sideAnswer !== undefined) return play({ say: sideAnswer }, body, dialect, response);
    requests.push(body);
    models.push(JSON.parse(body).model ?? pathname);
    endings.push(new Promise((resolve) => response.once("close", resolve)));
    arrivals.emit("request");
    const step = nextStep();
    if (step && "when" in step) await step.when;
    if (step) play(step, body, dialect, response);
    else refuse(400, "The script has no step left.", dialect, response);
  }

  // A request that cannot be answered fails the agent's turn with the reason, where the test will show it.
  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  const directory = await mkdtemp(join(tmpdir(), "belay-model-"));
  const socketPath = join(directory, "model.sock");
  await once(server.listen(socketPath), "listening");

  return {
    socketPath,
    requests,
    models,
    answered: (index) => endings[index],
    add: (...more) => void steps.push(...more),
    replace: (...next) => void steps.splice(0, steps.length, ...next),
    async request(index) {
      while (requests[index] === undefined) await once(arrivals, "request");
      return requests[index];
    },
    async close() {
      server.close().closeAllConnections();
      await rm(directory, { recursive: true, force: true });
    },
  };
}

function play(step: Step, body: string, dialect: Dialect, response: ServerResponse): void {
  if ("quotaResetsAt" in step) {
    refuseForQuota(step.quotaResetsAt, dialect, response);
    return;
  }
  if ("error" in step) {
    refuse(step.error, "Scripted failure.", dialect, response);
    return;
  }
  const { opening, closing } = dialect.stream(partsOf(step, dialect), body);
  response.writeHead(200, { "content-type": "text/event-stream" }).write(encode(opening));
  if (!("hang" in step)) response.end(encode(closing));
}

function refuse(status: number, message: string, dialect: Dialect, response: ServerResponse): void {
  response.writeHead(status, { "content-type": "application/json", ...(status === 429 && { "retry-after": "1" }) });
  response.end(JSON.stringify(dialect.errorBody(status, message)));
}

function refuseForQuota(resetsAt: number, dialect: Dialect, response: ServerResponse): void {
  const seconds = Math.round(resetsAt - Date.now() / 1000);
  const { headers = {}, body } = dialect.quotaReply?.(resetsAt, seconds) ?? { body: dialect.errorBody(429, "Later.") };
  response.writeHead(429, { "content-type": "application/json", "retry-after": String(seconds), ...headers });
  response.end(JSON.stringify(body));
}

function partsOf(step: Exclude<Step, { error: number }>, { tools }: Dialect): Part[] {
  if ("say" in step) return step.think ? [{ think: step.think }, { say: step.say }] : [{ say: step.say }];
  if ("sayLater" in step) return [{ say: step.sayLater }];
  if ("hang" in step) return [{ say: step.hang }];
  if ("write" in step) return [{ tool: tools.write(step.write.path, step.write.content) }];
  if ("shell" in step) return [{ tool: tools.shell(step.shell) }];
  if ("mcp" in step) return [{ tool: tools.mcp(step.mcp.server, step.mcp.tool, step.mcp.input) }];
  if ("tool" in step) return [step];
  if (!tools.ask) throw new Error("This agent has no tool for an `ask` step.");
  return [{ tool: tools.ask(step.ask.question, step.ask.options) }];
}

function encode(frames: Frame[]): string {
  return frames
    .map(
      ({ event, data }) =>
        `${event ? `event: ${event}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`,
    )
    .join("");
}
