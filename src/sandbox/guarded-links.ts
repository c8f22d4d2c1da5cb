import * as fs from "node:fs";
import { join } from "node:path";
import type { Blocked, PathRule } from "../model/sandbox.ts";
import { PROTECTING } from "./layout.ts";

// A link cannot be made read-only, only what it points to. So links are noted, on disk in case the supervisor dies.

type Link = [path: string, target: string];

export function noteGuardedLinks(rules: PathRule[], scratch: string): void {
  const links = rules.flatMap(({ path, access }): Link[] => {
    const target = PROTECTING.includes(access) && targetOf(path);
    return target ? [[path, target]] : [];
  });
  if (links.length === 0) return;
  fs.writeFileSync(`${noteIn(scratch)}.new`, JSON.stringify(links));
  fs.renameSync(`${noteIn(scratch)}.new`, noteIn(scratch));
}

/** Puts back each noted link that was replaced, and keeps the replacement under another name. */
export function restoreGuardedLinks(scratch: string): Blocked[] {
  if (!fs.existsSync(noteIn(scratch))) return [];
  const links: Link[] = JSON.parse(fs.readFileSync(noteIn(scratch), "utf8"));
  const replaced = links.filter(([path, target]) => targetOf(path) !== target);
  for (const [path, target] of replaced) {
    if (fs.lstatSync(path, { throwIfNoEntry: false })) fs.renameSync(path, `${path}.blocked-${Date.now()}`);
    fs.symlinkSync(target, path);
  }
  fs.rmSync(noteIn(scratch));
  return replaced.map(([path]) => ({
    what: `replacing the link ${path}`,
    hint: "no setting allows it. The link is back, and its replacement is beside it under another name.",
  }));
}

function noteIn(scratch: string): string {
  return join(scratch, "guarded-links.json");
}

function targetOf(path: string): string | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}
