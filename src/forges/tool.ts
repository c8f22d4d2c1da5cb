// A forge's own command-line tool, which has the user's sign-in, proxy and certificates.

import { execFile } from "node:child_process";
import { ignore } from "../diagnostics/log.ts";
import { BelayError } from "../model/error.ts";
import { type Reply, unreachable } from "./api.ts";

const MAX_OUTPUT = 256 * 1024 * 1024;

export interface Tool {
  program: string;
  /** Such as "GitHub at github.com". */
  forge: string;
  /** What keeps it from prompting, colouring and looking for updates. */
  env: Record<string, string | undefined>;
}

export interface Output {
  code: number;
  output: string;
  complaint: string;
}

/** It runs in no repository, so it reads nothing that an agent wrote. */
export function runTool(
  { program, forge, env }: Tool,
  args: string[],
  { input = "", signal }: { input?: string; signal?: AbortSignal } = {},
): Promise<Output> {
  const options = { cwd: "/", env: { ...process.env, ...env }, signal, maxBuffer: MAX_OUTPUT };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, output, complaint) => {
      const code = error ? error.code : 0;
      if (typeof code === "number") return resolve({ code, output, complaint: complaint.trim() });
      if (code !== "ENOENT")
        return reject(unreachable(forge, signal?.aborted ? "it took too long" : `${program} was ended`));
      reject(
        new BelayError("forge-unavailable", `${forge} needs \`${program}\`, which is not installed.`, "install it."),
      );
    });
    child.stdin?.on("error", ignore("its exit code says what went wrong")).end(input);
  });
}

/** Reads what `api --include` prints. Undefined if no reply came. */
export function replyIn(output: string): Reply | undefined {
  const [head, status, lines = ""] = /^HTTP\/\S+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/.exec(output) ?? [];
  if (!head) return undefined;
  const headers = [...lines.matchAll(/^([\w-]+): ([ -~]*)/gm)].map(([, name = "", value = ""]): [string, string] => [
    name,
    value,
  ]);
  return { status: Number(status), headers: new Headers(headers), text: output.slice(head.length) };
}
