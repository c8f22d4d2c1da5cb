import { openHome } from "../../index.ts";
import type { RuntimeReport } from "../../model/runtime-report.ts";
import { type ExitCode, type Flags, print } from "../output.ts";
import { indent, paint, safe, safeLine, table } from "../text.ts";

export async function runtimes(name: string | undefined, flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openHome()).runtimes(name), (reports) => reports.map(renderRuntime).join("\n\n"));
}

function renderRuntime({ name, tier, status, executable, problem, manifest, models, efforts }: RuntimeReport): string {
  const operations = Object.entries(manifest?.operations ?? {});
  const named = (state: string): string =>
    operations.flatMap(([operation, its]) => (its === state ? operation : [])).join(", ");
  const rows = Object.entries({
    command: executable ?? "",
    agent: manifest?.agent ? `${manifest.agent.name} ${manifest.agent.version}` : "",
    sessions: named("supported") + (named("unsupported") && ` (cannot ${named("unsupported")})`),
    models: models.join(", "),
    efforts: efforts.join(", "),
  }).flatMap(([label, value]) => (value ? [[paint("dim", label), safeLine(value)]] : []));
  const head = `${paint("bold", name)}  ${paint(status === "ready" ? "green" : "yellow", status)}  ${paint("dim", tier)}`;
  const body = [table(rows), problem && `${safe(problem.message)}\n${paint("dim", "hint:")} ${safe(problem.hint)}`];
  return `${head}\n${indent(body.filter(Boolean).join("\n"))}`;
}
