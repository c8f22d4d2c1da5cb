import type { Action } from "../../model/request.ts";
import type { Boundary } from "./paths.ts";
import { isReadable } from "./paths.ts";

/** How an agent without a tool for reading prints a file. Anything more is a command like any other. */
const PRINTS = /^(?:\/(?:usr\/)?bin\/(?:ba|z)?sh -l?c (['"]))?(?:cat|sed -n '\d+,\d+p')((?: \/[\w@./+-]+)+)\1$/;

/** Whether a request does nothing but read files that the agent was given. */
export function onlyReadsGiven({ toolKind, command, paths }: Action, boundary: Boundary): boolean {
  const read =
    command === null ? toolKind === "read" && paths : PRINTS.exec(command)?.[2]?.trim().split(" ").concat(paths);
  return Array.isArray(read) && read.length > 0 && read.every((path) => isReadable(path, boundary.worktree, boundary));
}
