// What Belay reads of an editor's messages. Other fields are left alone, as the protocol asks.

import { isAbsolute } from "node:path";
import * as z from "zod";
import { anyObject, maybe } from "../runtimes/wire.ts";

const sessionId = z.string().min(1).max(256);

export const initialize = z.object({
  protocolVersion: z.int().nonnegative(),
  clientCapabilities: maybe(
    z.object({
      elicitation: maybe(z.object({ form: maybe(anyObject) })),
      session: maybe(z.object({ configOptions: maybe(z.object({ boolean: maybe(anyObject) })) })),
    }),
  ),
});

export const newSession = z.object({
  cwd: z.string().refine((path) => isAbsolute(path) && !path.includes("\0"), "It must be an absolute path"),
  mcpServers: z.array(z.unknown()).default([]),
});

export const loadSession = newSession.extend({ sessionId });
export const cancel = z.object({ sessionId });
export const setOption = z.object({ sessionId, configId: z.string(), value: z.union([z.string(), z.boolean()]) });

const block = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
    z.object({ type: z.literal("resource_link"), uri: z.string() }),
    z.object({
      type: z.literal("resource"),
      resource: z.union([
        z.object({ uri: z.string(), text: z.string() }),
        z.object({ uri: z.string(), blob: z.string() }),
      ]),
    }),
  ],
  "It must be text, an image, a resource or a link to one",
);
export type PromptBlock = z.infer<typeof block>;

export const prompt = z.object({ sessionId, prompt: z.array(block) });

export const selection = z.object({ outcome: z.object({ outcome: z.literal("selected"), optionId: z.string() }) });

export const filledForm = z.object({
  action: z.enum(["accept", "decline"]),
  content: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])).nullish(),
});
