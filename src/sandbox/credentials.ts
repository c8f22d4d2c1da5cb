// Keeps the credentials in a folder that is shown, such as a toolchain's, out of a sandbox.

import { join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { entriesOf } from "../process/paths.ts";
import { Redactor } from "../secrets/redactor.ts";

const CREDENTIAL_FILE =
  /^(\.env(\.(?!example$|sample$).*)?|\.envrc|\.?netrc|\.pypirc|\.?(git-)?credentials(\.(json|toml|ya?ml))?|auth\.(json|toml)|([\w.]*[._])?tokens?(\.toml)?|tokens?\.json|age\.txt|vars|secrets?(\.(json|toml|ya?ml))?|id_(rsa|ecdsa|ed25519)|.*\.(key|p12|pfx)|settings-security\.xml)$/i;
/** Without their credentials these still name the right registry. */
const SETTINGS_FILE =
  /^(\.?npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml|pip\.conf|uv\.toml|\.?condarc|\.?gemrc|settings\.xml|gradle\.properties|config\.toml|go\.env)$/;
/** These hold a toolchain's code, in far too many folders to search. */
const UNSEARCHED =
  /^(lib(64|exec)?|share|include|node_modules|src|tests?|docs?|pkgs?|api|plugins|shims|legal|man|conda-meta|sources|cache|\.git)$/;
const SEARCH_DEPTH = 4;
const MAX_SEARCHED = 300;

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

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_FILE.test(name);
}

/** Goes by names, near the top of the folder. */
export function credentialsIn(root: string): PathRule[] {
  const rules: PathRule[] = [];
  const waiting: [folder: string, depth: number][] = [[root, 0]];
  for (const [folder, depth] of waiting) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isFile() && SETTINGS_FILE.test(entry.name)) rules.push({ path, access: "scrub" });
      else if (entry.isFile() && isCredentialName(entry.name)) rules.push({ path, access: "hide" });
      else if (entry.isDirectory() && !UNSEARCHED.test(entry.name) && depth < SEARCH_DEPTH)
        if (waiting.length < MAX_SEARCHED) waiting.push([path, depth + 1]);
    }
  }
  return rules;
}
