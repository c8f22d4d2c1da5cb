// Keeps the credentials in a folder that is shown, such as a toolchain's, out of a sandbox.

import { join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { entriesOf } from "../process/paths.ts";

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
