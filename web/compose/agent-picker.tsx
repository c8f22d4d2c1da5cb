import type { ReactNode } from "react";
import type { Setup } from "../../src/model/board.ts";
import type { RuntimeReport } from "../../src/model/runtime-report.ts";
import { useGet } from "../api/queries.ts";
import { SelectField, TextField } from "../ui/controls.tsx";
import { Notice } from "../ui/status.tsx";

/** A report starts the agent's program, so it is not asked for again at every turn. */
const REPORT_MS = 5 * 60_000;

export interface Agent {
  runtime: string;
  model?: string | undefined;
  effort?: string | undefined;
}

/** The default runtime, or else the only one installed, or else none. */
export function usualAgent({ runtimes, defaults }: Setup): Agent {
  const installed = runtimes.filter((runtime) => runtime.installed);
  return { runtime: defaults.runtime ?? (installed.length === 1 ? installed[0]?.id : undefined) ?? "" };
}

export function entryOf({ runtime, model }: Agent): string {
  return model ? `${runtime}:${model}` : runtime;
}

export function useReport(runtime: string): ReturnType<typeof useGet<"GET /runtimes/{runtime}">> {
  return useGet(
    "GET /runtimes/{runtime}",
    { runtime },
    {
      enabled: runtime !== "",
      staleTime: REPORT_MS, // The person may have come back from signing in to it, or installing it.
      refetchOnWindowFocus: ({ state }) => state.data?.status !== "ready" && "always",
    },
  );
}

interface PickerProps {
  label: string;
  agent: Agent;
  onChange(agent: Agent): void;
  /** False where one effort cannot be chosen for each agent. */
  withEffort?: boolean;
  /** It will run on a worker. */
  remote?: boolean;
  children?: ReactNode;
}

/** A runtime, with the models and efforts that it offers right now. */
export function AgentPicker(props: PickerProps): ReactNode {
  return props.remote ? <WorkerPicker {...props} /> : <LocalPicker {...props} />;
}

/** Workers may differ in their models, so the one that takes the run checks what is typed here. */
function WorkerPicker({ label, agent, onChange, withEffort = true, children }: PickerProps): ReactNode {
  const { runtime, model = "", effort = "" } = agent;
  const known = useGet("GET /setup", {}).data?.runtimes ?? [];
  const workers = useGet("GET /cluster", {}).data?.workers ?? [];
  const offered = workers.flatMap(({ state, runtimes }) => (state === "online" ? runtimes : []));
  const choices = [...new Set([...offered, ...known.map(({ id }) => id), runtime])].filter(Boolean).map((value) => {
    const name = known.find(({ id }) => id === value)?.name ?? value;
    return { value, label: offered.includes(value) ? name : `${name} (on no worker now)` };
  });
  return (
    <div className="fields">
      <SelectField
        label={label}
        value={runtime}
        required
        onChange={(id) => onChange({ runtime: id })}
        choices={[...(runtime ? [] : [{ value: "", label: "Choose one" }]), ...choices]}
      />
      <TextField
        label="Model"
        placeholder="Its default"
        value={model}
        onChange={(id) => onChange({ ...agent, model: id.trim() || undefined })}
      />
      {withEffort && (
        <TextField
          label="Effort"
          placeholder="Its default"
          value={effort}
          onChange={(level) => onChange({ ...agent, effort: level.trim() || undefined })}
        />
      )}
      {children}
    </div>
  );
}

function LocalPicker({ label, agent, onChange, withEffort = true, children }: PickerProps): ReactNode {
  const { runtime, model = "", effort = "" } = agent;
  const runtimes = useGet("GET /setup", {}).data?.runtimes ?? [];
  const { data: report, isLoading } = useReport(runtime);
  const models = report?.models ?? [];
  const efforts = report ? effortsOf(report, model) : [];
  return (
    <>
      <div className="fields">
        <SelectField
          label={label}
          value={runtime}
          required
          onChange={(id) => onChange({ runtime: id })}
          choices={[
            ...(runtime ? [] : [{ value: "", label: "Choose one" }]),
            ...runtimes.map(({ id, name, installed }) => ({
              value: id,
              label: installed ? name : `${name} (not installed)`,
            })),
          ]}
        />
        <SelectField
          label="Model"
          value={model}
          disabled={models.length === 0}
          onChange={(id) => onChange({ runtime, model: id || undefined })}
          choices={[
            { value: "", label: isLoading ? "Asking the agent…" : "Its default" },
            ...models.map(({ id, label }) => ({ value: id, label })),
          ]}
        />
        {withEffort && (
          <SelectField
            label="Effort"
            value={effort}
            disabled={efforts.length === 0}
            onChange={(level) => onChange({ ...agent, effort: level || undefined })}
            choices={[{ value: "", label: "Its default" }, ...efforts.map((value) => ({ value, label: value }))]}
          />
        )}
        {children}
      </div>
      {report?.problem && <Notice tone="warn" {...report.problem} />}
    </>
  );
}

function effortsOf({ models, controls }: RuntimeReport, model: string): string[] {
  if (model) return models.find(({ id }) => id === model)?.efforts ?? [];
  return controls.flatMap((control) =>
    control.category === "effort" && control.type === "select" ? control.choices.map(({ value }) => value) : [],
  );
}
