// Grok and Qwen Code describe a question alike, though each asks in a way of its own.

import * as z from "zod";
import type { AgentRequest } from "../../adapter.ts";
import { questionField, questionTitle } from "../../neutral.ts";
import { listOf, maybe, text } from "../../wire.ts";

export const questions = z
  .array(
    z.object({
      question: z.string(),
      multiSelect: maybe(z.boolean()),
      options: listOf(z.object({ label: z.string(), description: text })).catch([]),
    }),
  )
  .min(1);

export function requestFor(
  asked: z.infer<typeof questions>,
  sessionId: string | null,
  toolCallId: string | undefined,
): AgentRequest & { kind: "question" } {
  const fields = asked.map(({ question, options, multiSelect }, index) =>
    questionField({ name: `question_${index}`, label: question, choices: options, multiple: multiSelect, open: true }),
  );
  return { kind: "question", fields, title: questionTitle(fields), sessionId, toolCallId: toolCallId ?? null };
}
