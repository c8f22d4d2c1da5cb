import { type CatalogEntry, variablesOf, wordsOf } from "../../model/tool-server.ts";

/** One server of a launch manifest, as plain text. */
export function describeToolServer(server: CatalogEntry): string {
  const lists = Object.entries({ variables: variablesOf(server), deny: server.deny, ask: server.ask });
  return [
    `${server.name} (${server.transport}, ${server.route}): ${wordsOf(server).join(" ")}`,
    ...lists.flatMap(([label, names]) => (names.length > 0 ? `${label} ${names.join(", ")}` : [])),
  ].join(" · ");
}
