import * as z from "zod";
import { Expected, within } from "../../../process/time.ts";
import { modelName } from "../../tool-servers.ts";
import type { Extension, ExtensionContext } from "./index.ts";

/** A little longer than Claude gives its own check. Silence means that it cannot tell. */
const SIGNAL_MS = 6000;

const toolMeta = z.object({ claudeCode: z.object({ toolName: z.string() }) });
const signedOut = z.object({ authStatus: z.object({ kind: z.literal("none") }) });

/** Claude opens a session even when nobody is signed in. A notification tells, and is not journaled: it names the account. */
export function claudeSignIn({ env }: ExtensionContext): Extension {
  const reported = new Expected<boolean>();
  return {
    // With only a bearer token it reports nobody, and yet it works.
    isSignedIn: async () => Boolean(env.ANTHROPIC_AUTH_TOKEN) || (await within(SIGNAL_MS, reported.promise)) !== false,
    notification(method, params) {
      if (method !== "_auth/status_update") return false;
      reported.resolve(!signedOut.safeParse(params).success);
      return true;
    },
  };
}

/** A model can choose the title of a command, but not the tool's name in `_meta`. */
export function claudeToolIdentity(): Extension {
  return {
    toolIdentity({ title, _meta }, server, tool) {
      const name = `mcp__${server}__${modelName(tool)}`;
      return title === name && toolMeta.safeParse(_meta).data?.claudeCode.toolName === name;
    },
  };
}

/** In plan mode a model, and not the client, decides on a command, and refusing to leave the mode ends the turn. */
export function claudeReadOnly({ readOnly }: ExtensionContext): Extension {
  const disallowedTools = ["Write", "Edit", "NotebookEdit", "Bash", "ExitPlanMode", "AskUserQuestion"];
  return readOnly ? { sessionMeta: { claudeCode: { options: { disallowedTools } } } } : {};
}
