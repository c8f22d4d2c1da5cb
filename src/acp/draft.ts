import { ignore } from "../diagnostics/log.ts";
import type { Setup } from "../model/board.ts";
import type { Control, ControlValue } from "../model/control.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import type { Client } from "../operations/client.ts";
import { profileOf } from "../runtimes/registry.ts";
import type { TaskDefaults } from "./context.ts";

const RUNTIME = "runtime";

/** What each runtime offers. Learning that means starting the agent, so one answer serves all sessions. */
export class Catalogues {
  readonly #belay: Client;
  readonly #reports = new Map<string, Promise<RuntimeReport | undefined>>();

  constructor(belay: Client) {
    this.#belay = belay;
  }

  async of(runtime: string): Promise<RuntimeReport | undefined> {
    const asked =
      this.#reports.get(runtime) ??
      this.#belay.call("runtime", { runtime }).catch(ignore("the first prompt meets the same problem"));
    this.#reports.set(runtime, asked);
    const report = await asked;
    // The person may sign in meanwhile.
    if (report?.status !== "ready") this.#reports.delete(runtime);
    return report;
  }
}

/** The choices of a session that has no task yet. A new task takes a runtime, a model and an effort. */
export class Draft {
  readonly options: TaskDefaults;
  readonly #catalogues: Catalogues;
  readonly #installed: Setup["runtimes"];
  #report: RuntimeReport | undefined;

  constructor(defaults: TaskDefaults, setup: Setup, catalogues: Catalogues) {
    this.#catalogues = catalogues;
    this.#installed = setup.runtimes.filter(({ installed }) => installed);
    const only = this.#installed.length === 1 ? this.#installed[0]?.id : undefined;
    const runtime = defaults.runtime ?? setup.defaults.runtime ?? only;
    this.options = { ...defaults, runtime: runtime && profileOf(runtime).id };
  }

  async readCatalogue(): Promise<void> {
    const { runtime } = this.options;
    if (!runtime || this.#report) return;
    const report = await this.#catalogues.of(runtime);
    if (runtime === this.options.runtime) this.#report = report;
  }

  get controls(): Control[] {
    const runtime: Control = {
      id: RUNTIME,
      label: "Agent",
      category: null,
      type: "select",
      value: this.options.runtime ?? null,
      choices: this.#installed.map(({ id, name }) => ({ value: id, label: name })),
    };
    const offered = (this.#report?.controls ?? []).flatMap((control): Control[] => {
      if (control.type !== "select") return [];
      if (control.category === "model") return [{ ...control, value: this.options.model ?? control.value }];
      if (control.category !== "effort") return [];
      const efforts = this.#efforts();
      const choices = efforts.length > 0 ? efforts.map((value) => ({ value, label: value })) : control.choices;
      const usual = choices.some(({ value }) => value === control.value) ? control.value : null;
      return [{ ...control, choices, value: this.options.effort ?? usual }];
    });
    return [runtime, ...offered];
  }

  choose({ category }: Control, given: ControlValue | null): void {
    const { options } = this;
    const value = given === null ? undefined : String(given);
    if (category === "effort") options.effort = value;
    else if (category === "model") {
      options.model = value;
      const efforts = this.#efforts();
      if (efforts.length > 0 && !efforts.includes(options.effort ?? "")) options.effort = undefined;
    } else if (value !== options.runtime) {
      // One agent's models mean nothing to another.
      Object.assign(options, { runtime: value, model: undefined, effort: undefined });
      this.#report = undefined;
    }
  }

  /** Those of the chosen model, where the runtime says. */
  #efforts(): string[] {
    return this.#report?.models.find(({ id }) => id === this.options.model)?.efforts ?? [];
  }
}
