import { writeFileSync } from "node:fs";
import * as z from "zod";
import { during } from "../../diagnostics/progress.ts";
import { verifyReceipt } from "../../evidence/receipt.ts";
import { BelayError, errorCode } from "../../model/error.ts";
import type { Verification } from "../../model/receipt.ts";
import type { Conflict } from "../../model/task.ts";
import { safeLine } from "../../model/wording.ts";
import * as compare from "../../operations/compare.ts";
import { option } from "../../operations/fields.ts";
import * as receipts from "../../operations/receipt.ts";
import { readAtMost } from "../../process/paths.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT, jsonLine, print, write } from "../output.ts";
import { indent, labelled, paint, titled } from "../text.ts";

export const conflicts = command({
  ...basedOn(compare.conflicts),
  group: "Gather evidence",
  examples: [{ line: "belay conflicts", does: "Try the merges of all unmerged tasks, and change nothing" }],
  json: "`Conflict[]`",
  async action(input, flags) {
    return print(flags, await (await connect()).call("conflicts", input), renderConflicts);
  },
});

export const receipt = command({
  ...basedOn(receipts.receipt),
  group: "Gather evidence",
  arguments: "<task>",
  examples: [{ line: "belay receipt 7k2f --out receipt.json", does: "Write the evidence to a file" }],
  json: "`Receipt`. With `--out`, `{file, digest}`",
  own: { out: option(z.string(), "file", "where to write it (default: standard output)") },
  async action(input, flags) {
    const made = await (await connect()).call("receipt", input);
    const { out } = flags;
    if (!out) return write(jsonLine(made, 1)).then(() => EXIT.done);
    withFile(out, "written", () => writeFileSync(out, jsonLine(made, 1)));
    const hint = "Pass the digest on by another way than the file: it is what shows a receipt to be this one.";
    return print(flags, { file: out, digest: made.digest }, () => `Wrote ${safeLine(out)}\n${made.digest}\n${hint}`);
  },
});

const MAX_RECEIPT_BYTES = 256 * 1024 * 1024;

export const verify = command({
  summary: "Check that a receipt is unaltered",
  group: "Gather evidence",
  arguments: "<file>",
  examples: [{ line: "belay verify receipt.json", does: "Check a receipt that someone gave you" }],
  json: "`Verification`",
  own: { file: z.string() },
  async action(_, { file, ...flags }) {
    const content = withFile(file, "read", () => readAtMost(file, MAX_RECEIPT_BYTES));
    if (content.length > MAX_RECEIPT_BYTES)
      throw new BelayError("file-too-large", `${file} is larger than 256 MiB.`, "check that it is a receipt.");
    const text = new TextDecoder().decode(content);
    let verification: Verification;
    try {
      verification = await during("Verifying", async () => verifyReceipt(JSON.parse(text)), { atOnce: true });
    } catch (error) {
      verification = { valid: false, altered: `its form: ${(error as Error).message}` };
    }
    await print(flags, verification, renderVerification);
    return verification.valid ? EXIT.done : EXIT.failed;
  },
});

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
  const facts = indent(labelled(rows.map((row) => row.map(safeLine))));
  return `${paint("green", "✓")} This receipt agrees with its digest. It does not show who made it.\n${facts}`;
}

function renderConflicts(found: Conflict[]): string {
  if (found.length === 0) return "No conflicts.";
  const rows = found.map(({ taskId, with: other, paths }) => [
    taskId,
    other ?? "its branch",
    safeLine(paths.join(", ")),
  ]);
  const hint = "`belay update TASK` has the agent resolve those with its branch.";
  return `${titled(["task", "conflicts with", "in"], rows)}\n\n${hint}`;
}
