// Small JSON files in which Belay remembers what it has done to a folder.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export function readNote<T>(file: string): T | undefined {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

/** Replaces it whole. With `flush`, it also survives a power cut. */
export function writeNote(file: string, note: object, { flush = false } = {}): void {
  replaceFile(file, JSON.stringify(note), { flush });
}

export function replaceFile(file: string, content: string, { flush = false } = {}): void {
  const fresh = `${file}.${process.pid}.new`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(fresh, content, { flush });
  renameSync(fresh, file);
}
