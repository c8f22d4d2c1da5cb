import * as z from "zod";

const PLACEHOLDER = /\{(id|slug|issue)\}/g;

export const branchPattern = z
  .string()
  .trim()
  .refine(
    (pattern) => isBranchName(pattern.replace(PLACEHOLDER, "a")) && !/[{}]/.test(pattern.replace(PLACEHOLDER, "")),
    'must be a branch\'s name, which may have {id}, {slug} and {issue}, such as "feature/{slug}".',
  )
  .optional();

/** A part that is empty takes the mark before it along. */
export function fillPattern(pattern: string, values: Partial<Record<string, string>>): string {
  const filled = pattern.replace(/([-_]?)\{(\w+)\}/g, (_, mark: string, name: string) =>
    values[name] ? mark + values[name] : "",
  );
  const name = filled.replace(/(^|\/)[-_]+/g, "$1").replace(/\/(?=\/)|^\//g, "");
  return name === "" || name.endsWith("/") ? name + values.id : name;
}

/** By Git's rules. */
export function isBranchName(name: string): boolean {
  const isBadPart = (part: string): boolean => part === "" || part.startsWith(".") || part.endsWith(".lock");
  return (
    !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|^-|\.$|^(@|HEAD)$|^refs\//u.test(name) &&
    !name.split("/").some(isBadPart) &&
    Buffer.byteLength(name) <= 200
  );
}
