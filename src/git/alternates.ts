import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

/** All that a store borrows from, also through others, as after `git clone --reference`. */
export function borrowedStores(objects: string): string[] {
  const stores = new Set([objects]);
  for (const store of stores) for (const lender of lendersOf(store)) stores.add(lender);
  return [...stores].slice(1);
}

export function lendersOf(objects: string): string[] {
  const file = join(objects, "info", "alternates");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
  return lines.filter((line) => /^[^#]/.test(line)).map((line) => resolve(objects, line));
}
