import type { RuntimeReport } from "../../model/runtime-report.ts";
import { safeLine } from "../../model/wording.ts";
import * as operations from "../../operations/runtimes.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { print } from "../output.ts";
import { clip, indent, labelled, paint, withHint } from "../text.ts";

export const runtimes = command({
  ...basedOn(operations.runtimes),
  group: "Set up",
  arguments: "[runtime]",
  examples: [
    { line: "belay runtimes", does: "See which agents are installed and signed in" },
    { line: "belay runtimes AGENT", does: "See one agent's models and controls" },
  ],
  json: "`RuntimeReport[]`",
  async action(input, flags) {
    return print(flags, await (await connect()).call("runtimes", input), (reports) =>
      reports.map((report) => renderRuntime(report, input.runtime !== undefined)).join("\n\n"),
    );
  },
});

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
