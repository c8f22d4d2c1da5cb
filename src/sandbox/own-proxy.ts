// A runtime may take its proxy from a file of its own, which wins over the variables that lead to the sandbox's proxy.
// So the sandbox shows that file without those entries, and Belay's proxy goes through the one that they name.
import { readFileSync } from "node:fs";
import type { PathRule } from "../model/sandbox.ts";

/** As a key in JSON, or at the start of a line in a `.env` file. One inside a hook's command is the hook's own. */
const ENTRY =
  /(?<="(?=\w+")|^[ \t]*(?:export +)?)((?:https?|all|no)_proxy)("\s*:\s*"|[ \t]*=[ \t]*["']?)([^"'\r\n]*)/gim;

export function withoutProxies(settings: string): string {
  // Renamed and not removed, which keeps the commas of JSON right.
  return settings.replace(ENTRY, "OUTSIDE_$1$2");
}

/** The proxy variables that the files of these rules set. In lower case, which is the spelling that wins. */
export function ownProxies(rules: PathRule[]): Record<string, string> {
  const texts = rules.flatMap(({ path, access }) => (access === "reroute" ? readFileSync(path, "utf8") : []));
  const entries = texts.flatMap((text) => [...text.matchAll(ENTRY)]);
  return Object.fromEntries(
    entries.map(([, name = "", , value = ""]) => [name.toLowerCase(), value.replace(/\s+#.*/, "").trim()]),
  );
}
