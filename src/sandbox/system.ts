import { join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { words } from "../model/words.ts";
import { entriesOf, ownStats } from "../process/paths.ts";

const LINUX = words(`
  /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix /gnu /home/linuxbrew/.linuxbrew
  /run/current-system /run/opengl-driver /var/cache/fontconfig /var/lib/ca-certificates /var/lib/dpkg /var/lib/rpm
  /var/lib/gems /var/lib/ghc /var/lib/php/modules /var/lib/texmf /var/lib/locales
`);

const MACOS = words(`
  /usr /bin /sbin /opt /nix /etc /System/Library /System/Cryptexes /System/Volumes/Preboot /Applications
  /Library/Apple /Library/Developer /Library/Frameworks /Library/Fonts /Library/Java /Library/Perl /Library/Python
  /Library/Ruby /Library/Preferences /Library/Keychains/System.keychain /Library/TeX
  /var/db/timezone /var/db/dyld /var/db/mds /var/db/xcode_select_link /var/select /run/current-system
`);

/** Where Homebrew keeps the data of the databases that it runs. */
const SERVICE_DATA = ["/opt/homebrew/var", "/usr/local/var", "/home/linuxbrew/.linuxbrew/var"];

/** The operating system and what its administrator has installed. */
export function systemRules(): PathRule[] {
  const shown = process.platform === "darwin" ? [...MACOS, "/Library/Managed Preferences"] : LINUX;
  const hidden = [...SERVICE_DATA, ...(process.getuid?.() === 0 ? privateTo("/etc", 2) : [])];
  return [
    ...[...shown, "/etc/resolv.conf"].map((path): PathRule => ({ path, access: "read" })),
    ...hidden.map((path): PathRule => ({ path, access: "hide" })),
  ];
}

/** What only its owner may read. Root is that owner, also in a sandbox. */
function privateTo(folder: string, depth: number): string[] {
  return entriesOf(folder).flatMap((entry) => {
    if (entry.isSymbolicLink()) return [];
    const path = join(folder, entry.name);
    if (!((ownStats(path)?.mode ?? 0) & 0o004)) return path;
    return entry.isDirectory() && depth > 1 ? privateTo(path, depth - 1) : [];
  });
}
