import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect } from "vitest";
import { admitEntry } from "../../src/cluster/entries.ts";
import { digest } from "../../src/model/digest.ts";
import type { Entry } from "../../src/model/event.ts";
import { Projector } from "../../src/runs/projector.ts";
import type { AgentAnswer, AgentEntry, AgentHost, AgentRequest } from "../../src/runtimes/adapter.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import type { RunRecord } from "../../src/store/runs.ts";
import type { Store } from "../../src/store/store.ts";
import { SECRET } from "./mutate.ts";

// The build derives these from the model's types, so there is no second copy to keep in step.
const { schemas } = JSON.parse(readFileSync("dist/replies.json", "utf8"));
const ajv = new Ajv({ strict: false, code: { optimize: false } }).addSchema({ components: { schemas } }, "api");

export function expectType(name: string, value: unknown): void {
  const fits = ajv.validate(`api#/components/schemas/${name}`, value);
  if (!fits) expect.fail(`${JSON.stringify(value)} is no ${name}`);
}

/** A host that answers at once. `check` holds what it was given to all that the layers above rely on. */
export function checkedHost(agrees: boolean) {
  const entries: AgentEntry[] = [];
  const requests: AgentRequest[] = [];
  const redactor = new Redactor([SECRET]);
  const host: AgentHost = {
    emit: (entry) => void entries.push(entry),
    ready: async () => {},
    hide: () => {},
    hideAccount: (account) => redactor.account.learn(account),
    noteProgress: () => {},
    ask: async (request) => (requests.push(request) && agrees ? agreeTo(request) : { type: "declined" }),
  };
  function check(): void {
    const projector = new Projector(redactor);
    for (const entry of [...entries.flatMap((each) => projector.project(each)), ...projector.end()]) checkEntry(entry);
    for (const request of requests) {
      // The broker digests the exact request, and stores a redacted one.
      digest({ request: JSON.stringify(request) });
      checkRequest(redactor.data(request));
    }
  }
  return { host, entries, requests, check };
}

function agreeTo(request: AgentRequest): AgentAnswer {
  if (request.kind !== "approval")
    return { type: "values", values: Object.fromEntries(request.fields.map(({ name }) => [name, "yes"])) };
  return request.options[0] ? { type: "option", id: request.options[0].id } : { type: "cancelled" };
}

function checkEntry(entry: Entry): void {
  const stored = storedForm(entry);
  expectType("Event", { ...stored, runId: "", sequence: 1, at: "", hash: "" });
  // An agent's entries are admitted by their shape alone.
  admitEntry({} as Store, {} as RunRecord, "worker", stored);
}

function checkRequest(request: AgentRequest): void {
  const stored = storedForm(request);
  const record = { id: "", launchDigest: "", digest: "", createdAt: "", expiresAt: "", runId: "", taskId: "" };
  const judged = { actionClass: "tool", risk: "low", objection: null, status: "pending", resolution: null };
  expectType("Request", { ...stored, ...record, ...judged });
}

function storedForm<T extends object>(value: T): T {
  const json = JSON.stringify(value);
  const stored: T = JSON.parse(json);
  // A hash chain is made before the store, and checked after it.
  if (digest(stored) !== digest(value)) expect.fail(`${json} has another digest once it is stored`);
  if (/top-\W+secret/.test(json)) expect.fail(`${json} holds the secret`);
  return stored;
}
