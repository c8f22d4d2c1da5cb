// Takes the credentials out of a settings file.
import { Redactor } from "./redactor.ts";

/** A line, with those that backslashes join to it. */
const ENTRY = /(?:.*\\\r?\n)*.*/g;
const CREDENTIAL =
  /--(token|password)|(_auth|authident|pass(word|\b)|token|secret|extraheader|api[_-]?key)[\w-]*["']?\s*[=:"']|(key|pwd|[_.]pat)["']?\s*[=:]|^BUNDLE_(?!(MIRROR|BUILD|LOCAL|GEM)__(?!\w+__[A-Z]{2,3}:))\S*__/i;
/** SSH needs the name of its user, so only a password counts in other schemes. */
const URL_CREDENTIALS =
  /(?<=https?:\/\/)[^/\s"']+@|(?<=\w:\/\/)[^/\s"':@]*:[^/\s"']+@|(?<=https:\/\/[^\s/]+)\/t\/[\w-]+(?=\/)/gi;
/** Variables reach a sandbox by name, also those that a TOML file sets. */
const VARIABLES_TABLE = /^\[env\][^\n]*\n(?:(?!\[)[^\n]*\n?)*/gm;
/** Maven keeps its sign-ins in the first, and its proxies, which have no route in a sandbox, in the second. */
const XML_CREDENTIALS = /<(servers|proxies|[\w.-]*(?:password|passphrase|token|secret)[\w.-]*)>.*?<\/\1>/gis;

export function withoutCredentials(settings: string): string {
  const shapes = new Redactor([]);
  return settings
    .replace(URL_CREDENTIALS, "")
    .replace(XML_CREDENTIALS, "")
    .replace(VARIABLES_TABLE, "")
    .replace(ENTRY, (entry) =>
      (CREDENTIAL.test(entry) && !/^\s*[[<]/.test(entry)) || shapes.finds(entry) ? "" : entry,
    );
}
