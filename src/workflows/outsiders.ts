import { nameSome } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import type { Supervised } from "../runs/supervise.ts";

/** Shows a person the very prompt that is about to be sent, and goes on only if they approve. */
export async function requireApproval(run: Supervised, outsiders: string[]): Promise<void> {
  const parts = run.assignment.turn?.message.parts ?? [];
  const prompt = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
  const title = `Send this to the agent? It has words of ${nameSome(outsiders, 5)}, who cannot write to the repository.`;
  const isApproved = await run.turn?.askPerson({ title, prompt }, { yes: "Send it", no: "Do not send it" });
  run.signal.throwIfAborted();
  if (isApproved) return;
  const hint = "say in your own words what to do, or retry to be asked again.";
  throw new BelayError("issue-rejected", "Nobody approved the issue's text, so it was not sent.", hint, {
    next: step("send", run.taskId, { newSession: true }),
  });
}
