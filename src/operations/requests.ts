import * as z from "zod";
import { decideRequest } from "../approvals/decide.ts";
import type { Request } from "../model/request.ts";
import { getRequest, pendingRequests } from "../store/requests.ts";
import { getTask } from "../store/tasks.ts";
import { id } from "./fields.ts";
import { guarded } from "./input.ts";
import { operation } from "./operation.ts";

const answer = z.union([z.string(), z.number(), z.boolean(), z.array(z.string()), z.null()]);

const decision = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("approve"), option: z.string().optional(), always: z.boolean().optional() }),
  z.strictObject({ type: z.literal("reject"), option: z.string().optional(), reason: z.string().optional() }),
  z.strictObject({ type: z.literal("answer"), values: z.record(z.string(), answer) }),
]);

export const inbox = operation({
  summary: "List pending approvals and questions, oldest first",
  input: {},
  right: "read",
  scoped: true,
  route: "GET /inbox",
  run: ({ scope }, store): Request[] =>
    pendingRequests(store).filter(({ taskId }) => scope?.includes(getTask(store, taskId).repository.path) ?? true),
});

export const request = operation({
  summary: "Show one request",
  input: { request: id },
  right: "read",
  run: (input, store): Request => getRequest(store, input.request),
});

export const decide = operation({
  summary: "Decide a request",
  input: { request: id, decision: guarded(decision, "widen", (given) => given.type === "approve" && given.always) },
  right: "decide",
  route: "POST /requests/{request}/decision",
  run: (input, store): Request => decideRequest(store, input.request, input.decision, input.actor),
});
