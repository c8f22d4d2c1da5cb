import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { isMap, isSeq, parseDocument } from "yaml";
import { BelayError, errorCode } from "../model/error.ts";
import { realPath } from "../process/paths.ts";
import { type HomeSettings, keysFor, openedFor } from "./home-settings.ts";

/** Adds a host to the repository's `allowHosts` in the user's settings, and keeps their comments. */
export function rememberHost(settings: HomeSettings, repository: string, host: string): void {
  if (openedFor(settings, repository).allowHosts.includes(host)) return;
  const file = realPath(settings.file) ?? settings.file;
  const document = parseDocument(existsSync(file) ? readFileSync(file, "utf8") : "", { schema: "failsafe" });
  const path = ["repositories", keysFor(settings, repository)[0] ?? repository, "sandbox", "allowHosts"];
  if (!isMap(document.contents)) document.contents = null;
  // A key that is written with no value holds an empty text.
  for (const keys of [1, 2, 3].map((depth) => path.slice(0, depth)))
    if (document.getIn(keys) === "") document.setIn(keys, document.createNode({}));
  if (isSeq(document.getIn(path))) document.addIn(path, host);
  else document.setIn(path, document.createNode([host]));
  try {
    const mode = existsSync(file) ? statSync(file).mode : 0o600;
    writeFileSync(`${file}.new`, document.toString({ lineWidth: 0, flowCollectionPadding: false }), { mode });
    renameSync(`${file}.new`, file);
  } catch (cause) {
    const hint = `approve it just once, and add ${host} to \`sandbox.allowHosts\` yourself.`;
    throw new BelayError("invalid-settings", `${file} cannot be written (${errorCode(cause)}).`, hint, { cause });
  }
}
