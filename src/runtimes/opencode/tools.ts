import { resolve } from "node:path";
import * as z from "zod";
import type { FileDiff, ToolKind } from "../../model/request.ts";
import { listOf, maybe, text } from "../wire.ts";

const KINDS: [ToolKind, string[]][] = [
  ["execute", ["bash"]],
  ["edit", ["edit", "write", "apply_patch"]],
  ["read", ["read", "skill"]],
  ["search", ["glob", "grep", "list", "lsp"]],
  ["fetch", ["webfetch", "websearch"]],
  ["think", ["todowrite"]],
];

/** What a tool's input, its result or its request for permission can say of its reach. */
export const toolDetails = z.object({
  command: text,
  workdir: text,
  url: text,
  filePath: text,
  filepath: text,
  path: text,
  directories: maybe(listOf(z.string())),
  diff: text,
  files: maybe(listOf(z.object({ filePath: z.string(), movePath: text, patch: text }))),
});
type ToolDetails = z.infer<typeof toolDetails>;

export function kindOf(tool: string): ToolKind {
  return KINDS.find(([, tools]) => tools.includes(tool))?.[0] ?? "other";
}

export function pathsOf({ files, directories, filepath, filePath, path }: ToolDetails, cwd: string): string[] {
  // For a patch, `filepath` is all its files' names in one string, and leaves out where they move to.
  const paths = files?.flatMap((file) => [file.filePath, file.movePath]) ??
    directories ?? [filepath ?? filePath ?? path];
  return paths.flatMap((one) => (one ? resolve(cwd, one) : []));
}

export function diffsOf(details: ToolDetails, cwd: string): FileDiff[] {
  const files = details.files ?? [{ filePath: pathsOf(details, cwd)[0], patch: details.diff }];
  return files.flatMap(({ filePath, patch }) => (filePath && patch ? { path: resolve(cwd, filePath), patch } : []));
}
