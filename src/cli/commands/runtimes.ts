import { openLibrary } from "../../library/library.ts";
import type { RuntimeReport } from "../../model/runtime-report.ts";
import { safeLine } from "../../model/wording.ts";
import { type ExitCode, type Flags, print } from "../output.ts";
import { clip, indent, labelled, paint, withHint } from "../text.ts";

export async function runtimes(name: string | undefined, flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).runtimes(name), (reports) =>
    reports.map((report) => renderRuntime(report, name !== undefined)).join("\n\n"),
  );
}

function renderRuntime(report: RuntimeReport, inFull: boolean): string {
  const { name, tier, status, executable, problem, manifest, models, controls, approvals, unasked } = report;
  const operations = Object.entries(manifest?.operations ?? {});
  const named = (state: string): string =>
    operations.flatMap(([operation, its]) => (its === state ? operation : [])).join(", ");
  const rows = [
    ["command", executable],
    ["version", manifest?.agent && `${manifest.agent.name} ${manifest.agent.version}`],
    ["supports", named("supported") + (named("unsupported") && ` (not ${named("unsupported")})`)],
    ...(manifest?.drift ?? []).map((drift) => ["drift", drift]),
    ...(inFull
      ? [
          ...models.map(({ id, efforts, images }) => [
            "model",
            [id, efforts.join("/"), images ? "" : "no images"].filter(Boolean).join("  "),
          ]),
          ["controls", controls.map(({ id }) => id).join(", ")],
          ...report.design.map(({ refusal }) => ["design", refusal]),
          ...Object.entries(approvals),
          ["unasked", unasked],
        ]
      : [["models", clip(models.map(({ id }) => id).join(", "), 200)]]),
  ].flatMap(([label, value]) => (value ? [[label ?? "", safeLine(value)]] : []));
  const head = `${paint("bold", name)}  ${paint(status === "ready" ? "green" : "yellow", status)}  ${paint("dim", tier)}`;
  const body = [labelled(rows), problem && withHint(problem)];
  return `${head}\n${indent(body.filter(Boolean).join("\n"))}`;
}
