import "./runtimes.css";
import { useIsFetching } from "@tanstack/react-query";
import { RefreshCw, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Control } from "../../src/model/control.ts";
import type { RuntimeReport } from "../../src/model/runtime-report.ts";
import { safeLine } from "../../src/model/wording.ts";
import { refresh, useGet } from "../api/queries.ts";
import { useReport } from "../compose/agent-picker.tsx";
import { Button, PageHeader } from "../ui/controls.tsx";
import { Notice, Refusal, Sentence, Status, type Tone } from "../ui/status.tsx";

const STATUSES: Record<RuntimeReport["status"], [Tone, string]> = {
  ready: ["good", "Ready"],
  found: ["warn", "Not ready"],
  unsupported: ["bad", "Unsupported"],
  missing: ["waiting", "Not installed"],
};

export function Runtimes(): ReactNode {
  const { data: setup, error } = useGet("GET /setup", {});
  const probing = useIsFetching({ queryKey: [null, "GET /runtimes/{runtime}"] }) > 0;
  return (
    <>
      <PageHeader title="Runtimes">
        <Button icon={RefreshCw} pending={probing} onClick={() => refresh(null)}>
          Check again
        </Button>
      </PageHeader>
      <div className="page">
        <div className="stack">
          <Refusal error={error} />
          {setup && <Confinement />}
          <p className="muted">
            Agents get the variables that the board was started with. After you set one, such as a key, restart it.
          </p>
          {setup?.runtimes
            .toSorted((a, b) => Number(b.installed) - Number(a.installed))
            .map(({ id, name }) => (
              <Runtime key={id} {...{ id, name }} isDefault={id === setup.defaults.runtime} />
            ))}
        </div>
      </div>
    </>
  );
}

function Confinement(): ReactNode {
  const { data: verdict, error } = useGet("GET /sandbox", {});
  return (
    <section className="runtime" aria-label="Sandbox">
      <header>
        <h2>Sandbox</h2>
        {verdict?.status === "ok" && (
          <Status tone="good" icon={ShieldCheck}>
            Every runtime is confined
          </Status>
        )}
      </header>
      <Refusal error={error} />
      {verdict?.status === "ok" && <p className="muted">Proven by a probe: {verdict.message}.</p>}
      {verdict && verdict.status !== "ok" && (
        <Notice tone={verdict.status === "problem" ? "bad" : "warn"} {...verdict} />
      )}
      {verdict?.status === "warning" && (
        <p className="muted">
          An agent with your rights can read your files and this board's token, and so decide its own requests.
        </p>
      )}
    </section>
  );
}

function Runtime({ id, name, isDefault }: { id: string; name: string; isDefault: boolean }): ReactNode {
  const { data: report, error } = useReport(id);
  const [tone, words] = report ? STATUSES[report.status] : (["busy", "Checking"] as const);
  const { problem, manifest } = report ?? {};
  return (
    <section className="runtime" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <span className="muted clip">
          {safeLine([report?.tier, manifest?.agent?.version, isDefault && "default"].filter(Boolean).join(" · "))}
        </span>
        {!error && <Status tone={tone}>{words}</Status>}
      </header>
      <Refusal error={error} />
      {problem &&
        (report?.status === "missing" ? (
          <p className="muted">
            To use it, <Sentence text={problem.hint} />
          </p>
        ) : (
          <Notice tone="warn" {...problem} />
        ))}
      {manifest?.drift.map((drift) => (
        <Notice key={drift} tone="warn" message={drift} />
      ))}
      {report?.status === "ready" && (
        <details>
          <summary>Capabilities, models and controls</summary>
          <Abilities report={report} />
        </details>
      )}
    </section>
  );
}

function Abilities({ report }: { report: RuntimeReport }): ReactNode {
  const { executable, manifest, models, controls, approvals, unasked } = report;
  const having = (state: string): string =>
    Object.entries(manifest?.operations ?? {})
      .flatMap(([name, its]) => (its === state ? name : []))
      .join(", ");
  const rows: [string, string[]][] = [
    ["Command", [executable ?? ""]],
    ["Supports", [having("supported")]],
    ["Lacks", [having("unsupported")]],
    [
      "Models",
      models.map(({ label, efforts, images }) =>
        [label, efforts.join(", "), !images && "no images"].filter(Boolean).join(" · "),
      ),
    ],
    ["Controls", controls.filter(({ category }) => category !== "model").map(describeControl)],
    [
      "Design",
      report.design.some(({ refusal }) => refusal)
        ? report.design.flatMap(({ refusal }) => refusal ?? [])
        : ["With any model"],
    ],
    ["Approvals", Object.entries(approvals).map(([preset, effect]) => `\`${preset}\` ${effect}`)],
    ["Unasked", [unasked]],
  ];
  return (
    <dl className="facts">
      {rows
        .filter(([, lines]) => lines[0])
        .map(([label, lines]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd className="lined">
              <Sentence text={lines.map(safeLine).join("\n")} />
            </dd>
          </div>
        ))}
    </dl>
  );
}

function describeControl(control: Control): string {
  if (control.type === "boolean") return `${control.label}: ${control.value ? "on" : "off"}`;
  return `${control.label}: ${control.choices.map(({ value, label }) => (value === control.value ? `${label} (default)` : label)).join(", ")}`;
}
