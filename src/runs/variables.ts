// Keys are never stored, so work that goes on later needs a process that has the same ones.

import { tokenVariables } from "../config/forges.ts";
import { readHomeSettings } from "../config/home-settings.ts";
import { PRIVATE_KINDS, valuesOf, variablesIn } from "../environment/table.ts";
import { nameSome } from "../model/abridge.ts";
import { digest } from "../model/digest.ts";
import { BASE_VARIABLES, pickVariables } from "../process/environment.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { Variables } from "../store/waits.ts";
import { MARK_DIGITS } from "./admission.ts";

/** This process's values of what the task's agent, its toolchains and a forge would get. */
export function variablesNow(store: Store, taskId: string): Variables {
  const first = runsOf(store, taskId).find(({ manifest }) => manifest)?.manifest?.launcher.environment;
  const wanted = [...(first?.names ?? []), ...tokenVariables(readHomeSettings(store.home).forges)];
  const values = {
    ...pickVariables(
      process.env,
      wanted.filter((name) => !BASE_VARIABLES.includes(name)),
    ),
    ...valuesOf(variablesIn(process.env, PRIVATE_KINDS)),
  };
  return { mark: digest({ home: store.home, values }).slice(-MARK_DIGITS), names: Object.keys(values).sort() };
}

export function describeNeed({ names }: Pick<Variables, "names">): string {
  const which = names.length > 0 ? `the same ${nameSome(names, 12)}` : "no keys or proxies set";
  return `It goes on at the next Belay command from a shell with ${which}, as when it was started.`;
}
