import type { Entry } from "../../model/event.ts";
import { type CatalogEntry, variablesOf, wordsOf } from "../../model/tool-server.ts";
import { formatDuration, safeLine } from "../../model/wording.ts";
import { clip, paint } from "../text.ts";

/** One server of a launch manifest, as plain text. */
export function describeToolServer(server: CatalogEntry): string {
  const lists = Object.entries({ variables: variablesOf(server), deny: server.deny, ask: server.ask });
  return [
    `${server.name} (${server.transport}, ${server.route}): ${wordsOf(server).join(" ")}`,
    ...lists.flatMap(([label, names]) => (names.length > 0 ? `${label} ${names.join(", ")}` : [])),
  ].join(" · ");
}

/** Live, the agent's own line says enough about a call that was answered. */
export function renderGatewayCall(
  { kind, payload }: Entry<"gateway.finished" | "gateway.refused">,
  full: boolean,
): string {
  const name = `${payload.server}: ${clip(safeLine(payload.tool), 60)}`;
  const reason = payload.reason ? ` (${clip(safeLine(payload.reason), 200)})` : "";
  if (kind === "gateway.refused") return paint("yellow", `! Belay refused ${name}${reason}`);
  if (payload.status === "unanswered") return paint("yellow", `! ${name} gave no result, but may have acted${reason}`);
  return full
    ? paint("dim", `  gateway: ${name} ${payload.status} in ${formatDuration(payload.durationMs)}${reason}`)
    : "";
}
