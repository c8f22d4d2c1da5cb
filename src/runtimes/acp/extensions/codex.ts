// Codex's ACP adapter has no profile, so these are offered to every generic agent, and act only on what is its own.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { turnError } from "../../codex/turn-error.ts";
import { failureOf, faultNotice } from "../../failures.ts";
import { readFault } from "../../fault.ts";
import { inHome } from "../../footprint.ts";
import { maybe } from "../../wire.ts";
import type { Authentication } from "../sign-in.ts";
import type { Extension, ExtensionContext } from "./extension.ts";

const NAME = "@agentclientprotocol/codex-acp";
const OPENAI = "https://api.openai.com/v1";
const BASE_URL = /^\s*openai_base_url\s*=\s*["']([^"'\n]+)/m;
const MAX_MESSAGE = 4096;

const sessionInfo = z.object({
  _meta: z.object({
    codex: z.object({
      threadStatus: maybe(z.object({ type: z.string() })),
      error: maybe(turnError),
    }),
  }),
});

/** Its method for an API key saves the key as the user's login. The one for a gateway keeps it in memory. */
export function codexSignIn({ env }: ExtensionContext): Extension {
  const key = env.CODEX_API_KEY || env.OPENAI_API_KEY;
  let isCodex = false;
  async function asGateway(): Promise<Authentication> {
    // A user need not have settings.
    const settings = await readFile(join(env.CODEX_HOME || inHome(".codex"), "config.toml"), "utf8").catch(() => "");
    const baseUrl = BASE_URL.exec(settings)?.[1] || env.OPENAI_BASE_URL || OPENAI;
    const gateway = { baseUrl, headers: { Authorization: `Bearer ${key}` }, providerName: "OpenAI" };
    return { methodId: "gateway", _meta: { gateway } };
  }
  return {
    authMeta: { gateway: true },
    handshake({ agent }) {
      isCodex = agent?.name === NAME;
    },
    authentication: (methodIds) => (isCodex && key && methodIds.includes("gateway") ? asGateway() : undefined),
  };
}

/** A turn that fails ends with `end_turn`. Only the thread's status tells, and the message after it is the error. */
export function codexFailures({ host, profile }: ExtensionContext): Extension {
  let failure: string | undefined;
  return {
    observe({ kind, payload, raw }) {
      if (kind === "message.delta" && failure !== undefined && failure.length < MAX_MESSAGE) failure += payload.text;
      if (kind !== "agent.status") return;
      const { threadStatus, error } = sessionInfo.safeParse(raw).data?._meta.codex ?? {};
      if (threadStatus?.type === "systemError") failure = "";
      if (threadStatus?.type === "active") failure = undefined;
      if (error) host.emit(faultNotice(error.text, error));
    },
    turnEnded() {
      if (failure !== undefined) throw failureOf(profile, "the prompt", readFault(failure));
    },
  };
}
