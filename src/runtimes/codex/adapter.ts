import type { Adapter } from "../adapter.ts";
import { CodexConnection } from "./connection.ts";

/** Codex's app server. All of Belay's settings travel with the thread, so the launch adds nothing. */
export const adapter: Adapter = async (context) => ({ connect: (streams) => new CodexConnection(streams, context) });
