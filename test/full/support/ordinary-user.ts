import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { quoteWords } from "../../../src/runtimes/neutral.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

const ID = 54321;
const project = realpathSync(fileURLToPath(new URL("../../..", import.meta.url)));

/**
 * What to put before a command so that it does not run as root, who may read and write anything. It runs as a user
 * who exists only for that command, and who is first given all that the test has written under `folder`.
 */
export function asOrdinaryUser(folder: string, home: string): string[] {
  if (process.getuid() !== 0) return [];
  const own = scratchFolder();
  const script = [
    "set -e",
    // Files come and go under it while an agent runs.
    `chown -hR --from=0 ${ID}:${ID} ${quoteWords([folder])} 2>/dev/null || true`,
    `mount --bind ${quoteWords([join(own, "passwd")])} /etc/passwd`,
    ...makeReachable([project, dirname(dirname(process.execPath))]),
    `exec setpriv --reuid=${ID} --regid=${ID} --clear-groups -- "$@"`,
  ];
  writeFiles(own, {
    passwd: `${readFileSync("/etc/passwd", "utf8")}dev:x:${ID}:${ID}::${home}:/bin/bash\n`,
    "become.sh": script.join("\n"),
  });
  return ["/usr/bin/unshare", "--mount", "/bin/sh", join(own, "become.sh")];
}

/** A checkout or a Node may be under root's home. Then that is covered with an open folder, which holds only them. */
function makeReachable(places: string[]): string[] {
  const hidden = places.filter(closedAncestor).map((place, index) => ({ place: quoteWords([place]), fd: 7 + index }));
  const covers = new Set(places.flatMap((place) => closedAncestor(place) ?? []));
  return [
    ...hidden.map(({ place, fd }) => `exec ${fd}<${place}`),
    ...[...covers].map((folder) => `mount -t tmpfs -o mode=755 cover ${quoteWords([folder])}`),
    ...hidden.map(
      ({ place, fd }) => `mkdir -p ${place}; mount --no-canonicalize --bind /proc/$$/fd/${fd} ${place}; exec ${fd}<&-`,
    ),
  ];
}

/** The outermost folder above a path that only its owner may enter. */
function closedAncestor(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  return closedAncestor(parent) ?? (statSync(parent).mode & 0o001 ? undefined : parent);
}
