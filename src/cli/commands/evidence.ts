import { readFileSync, writeFileSync } from "node:fs";
import { verifyReceipt } from "../../evidence/receipt.ts";
import { openHome } from "../../index.ts";
import { BelayError, errorCode } from "../../model/error.ts";
import type { Verification } from "../../model/receipt.ts";
import type { Conflict } from "../../model/task.ts";
import { safe, safeLine } from "../../model/wording.ts";
import { catchInterrupt } from "../attend.ts";
import { EXIT, type ExitCode, type Flags, jsonLine, note, print, write } from "../output.ts";
import { paint, table } from "../text.ts";
import { type RunFlags, runOptions } from "./launch.ts";

/** Only the title and the prompt go to standard output, so that they can be piped into `belay run -`. */
export async function refine(rough: string, flags: RunFlags): Promise<ExitCode> {
  const options = await runOptions(rough, flags);
  note(paint("dim", "The agent is reading the repository.", process.stderr));
  const refined = await (await openHome()).refine({ ...options, signal: catchInterrupt().signal });
  return print(flags, refined, ({ title, prompt }) => safe(`${title}\n\n${prompt}`));
}

export async function conflicts(flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openHome()).conflicts(), renderConflicts);
}

export async function receipt(task: string, flags: Flags & { out?: string }): Promise<ExitCode> {
  const made = await (await openHome()).receipt(task);
  const { out } = flags;
  if (!out) return write(jsonLine(made, 1)).then(() => EXIT.done);
  withFile(out, "written", () => writeFileSync(out, jsonLine(made, 1)));
  const hint = "Pass the digest on by another way than the file: it is what shows a receipt to be this one.";
  return print(flags, { file: out, digest: made.digest }, () => `Wrote ${safeLine(out)}\n${made.digest}\n${hint}`);
}

export async function verify(file: string, flags: Flags): Promise<ExitCode> {
  const text = new TextDecoder().decode(withFile(file, "read", () => readFileSync(file)));
  let verification: Verification;
  try {
    verification = verifyReceipt(JSON.parse(text));
  } catch (error) {
    verification = { valid: false, altered: `its form: ${(error as Error).message}` };
  }
  await print(flags, verification, renderVerification);
  return verification.valid ? EXIT.done : EXIT.failed;
}

function withFile<T>(path: string, action: string, step: () => T): T {
  try {
    return step();
  } catch (cause) {
    throw new BelayError("bad-file", `${path} cannot be ${action} (${errorCode(cause)}).`, "check the path.", {
      cause,
    });
  }
}

function renderVerification(verification: Verification): string {
  if (!verification.valid) return `${paint("red", "✗")} This receipt was altered: ${safeLine(verification.altered)}.`;
  const { task, evidence, digest } = verification;
  const dated = (word: string, tree: string): string => `${word}${tree === task.tree ? "" : " (stale)"}`;
  const { checks, review, acceptance, delivery } = evidence;
  const rows = [
    ["task", `${task.id}  ${task.title}`],
    ["tree", String(task.tree)],
    ["checks", checks.map(({ name, status, tree }) => `${name} ${dated(status, tree)}`).join(" · ") || "none"],
    ["review", review ? dated(review.verdict, review.tree) : "none"],
    ...(acceptance?.forced ?? []).map((fact) => ["forced", fact]),
    ...(delivery ? [["delivery", `${dated(delivery.state, delivery.tree)} as ${delivery.commit}`]] : []),
    ["digest", digest],
  ];
  const facts = table(rows.map(([label = "", value = ""]) => [`  ${paint("dim", label)}`, safeLine(value)]));
  return `${paint("green", "✓")} This receipt agrees with its digest. It does not show who made it.\n${facts}`;
}

function renderConflicts(found: Conflict[]): string {
  if (found.length === 0) return "No conflicts.";
  const rows = found.map(({ task, with: other, paths }) => [task, other ?? "its branch", safeLine(paths.join(", "))]);
  const hint = "`belay update TASK` has the agent resolve those with its branch.";
  return `${table([["task", "conflicts with", "in"].map((name) => paint("dim", name)), ...rows])}\n\n${hint}`;
}
