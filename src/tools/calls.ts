import { newId } from "../model/id.ts";
import type { PermissionOption } from "../model/request.ts";
import { actionOf } from "../runtimes/neutral.ts";
import type { Grant } from "./grant.ts";
import { MAX_INPUT_BYTES, tooLarge } from "./limits.ts";
import type { ToolOptions } from "./options.ts";
import { errorResult, type ToolResult } from "./results.ts";
import type { ToolSource } from "./source.ts";

const ALLOW: PermissionOption = { id: "allow", label: "Allow once", effect: "allow", remembered: false };
const REJECT: PermissionOption = { id: "reject", label: "Reject", effect: "reject", remembered: false };

interface Call {
  upstream: ToolSource;
  tool: string;
  input: Record<string, unknown>;
  /** Aborts if the agent no longer waits for the result. */
  withdrawn: AbortSignal;
}

/** Decides each call to a gated server, sends it at most once, and journals what became of it. */
export class Calls {
  readonly #grant: Grant;
  readonly #options: ToolOptions;
  readonly #open = new Set<Promise<unknown>>();

  constructor(grant: Grant, options: ToolOptions) {
    this.#grant = grant;
    this.#options = options;
  }

  serve(call: Call): Promise<ToolResult> {
    const result = this.#serve(call).finally(() => this.#open.delete(result));
    this.#open.add(result);
    return result;
  }

  async settled(): Promise<void> {
    // Each call reports its own failure.
    await Promise.allSettled(this.#open);
  }

  async #serve(call: Call): Promise<ToolResult> {
    const { journal } = this.#options;
    const { upstream, tool, input, withdrawn } = call;
    const about = { server: upstream.server.name, tool };
    const callId = newId(8);
    // Judged again after the approval, which the grant may not have outlasted.
    const refusal = this.#findFault(call) ?? (await this.#seekApproval(call, callId)) ?? this.#findFault(call);
    if (refusal) {
      journal.add({ kind: "gateway.refused", payload: { ...about, reason: refusal } });
      return errorResult(`Belay refused this call: ${refusal}.`);
    }
    // On the disk before it leaves. A run that has been replaced cannot write, and so sends nothing.
    journal.add({ kind: "gateway.sent", payload: { callId, ...about, input } });
    await journal.flush();
    const began = performance.now();
    const { result, ...ending } = await upstream.call(tool, input, AbortSignal.any([this.#grant.revoked, withdrawn]));
    const durationMs = Math.round(performance.now() - began);
    journal.add({ kind: "gateway.finished", payload: { callId, ...about, ...ending, durationMs } });
    return result;
  }

  #findFault({ upstream, tool, input, withdrawn }: Call): string | null {
    if (this.#grant.fault) return this.#grant.fault;
    if (withdrawn.aborted) return "the agent withdrew it";
    if (upstream.server.deny.includes(tool)) return "the settings deny this tool";
    if (!upstream.tools.some(({ name }) => name === tool)) return "the server lists no such tool";
    if (Buffer.byteLength(JSON.stringify(input)) > MAX_INPUT_BYTES) return tooLarge("its input", MAX_INPUT_BYTES);
    return upstream.lost;
  }

  /** Null if the call needs no approval, or got it. */
  async #seekApproval(call: Call, callId: string): Promise<string | null> {
    const { ask, manifest } = this.#options;
    const { upstream, tool, input, withdrawn } = call;
    // `deny` rejects every call, whether or not the agent asked first.
    if (!upstream.server.ask.includes(tool) && manifest.settings.approvals !== "deny") return null;
    const answer = await ask(
      {
        kind: "approval",
        title: `${upstream.server.name}: ${tool}`,
        sessionId: null,
        toolCallId: callId,
        action: actionOf({ input }),
        options: [ALLOW, REJECT],
        leaves: true,
      },
      withdrawn,
    );
    if (answer.type === "option")
      return answer.id === ALLOW.id ? null : `its approval was rejected${answer.why ? `. ${answer.why}` : ""}`;
    return this.#findFault(call) ?? "nobody approved it";
  }
}
