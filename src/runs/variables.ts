// Keys are never stored, so work that goes on later needs a process that has the same ones.

import { tokenVariables } from "../config/forges.ts";
import { readHomeSettings } from "../config/home-settings.ts";
import { PRIVATE_KINDS, valuesOf, variablesIn } from "../environment/table.ts";
import { ACCOUNT_VARIABLES } from "../forges/names.ts";
import { nameSome } from "../model/abridge.ts";
import type { ShellMark } from "../model/course-record.ts";
import { digest } from "../model/digest.ts";
import { BASE_VARIABLES, pickVariables } from "../process/environment.ts";
import { environmentContract } from "../runtimes/environment.ts";
import { BUILT_IN_PROFILES } from "../runtimes/registry.ts";
import type { RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { isWatched } from "../store/waits.ts";
import { keptVariables, MARK_DIGITS } from "./admission.ts";

const NAMED = 12;

/** Of this process: all that any agent, its toolchains or a forge would get. */
export function variablesNow(store: Store): ShellMark {
  const { forges, runtimes, repositories } = readHomeSettings(store.home);
  const wanted = [
    ...BUILT_IN_PROFILES.flatMap((profile) => environmentContract(profile, []).names),
    ...[...Object.values(runtimes), ...Object.values(repositories)].flatMap(({ env }) => env),
    ...tokenVariables(forges),
    ...ACCOUNT_VARIABLES,
  ];
  const values = {
    ...pickVariables(
      process.env,
      wanted.filter((name) => !BASE_VARIABLES.includes(name)),
    ),
    ...valuesOf(variablesIn(process.env, PRIVATE_KINDS)),
  };
  const mark = digest({ home: store.home, values }).slice(-MARK_DIGITS);
  const base = keptVariables();
  // An SSH agent's address changes with each login, so a watcher that is started again takes the new one.
  const shell = digest({ mark, base, agent: process.env.SSH_AUTH_SOCK ?? "" }).slice(-16);
  return { shell, mark, base, names: Object.keys(values).sort() };
}

function describeNeed({ names }: Pick<ShellMark, "names">): string {
  const which = names.length > 0 ? `the same ${nameSome(names, NAMED)}` : "no keys or proxies set";
  return `It goes on at the next Belay command from a shell with ${which}, as when it was started.`;
}

export function describeOtherVariables({ admission }: RunRecord): string {
  const { names } = admission ?? {};
  const need = names ? describeNeed({ names }) : "Only a Belay command from its own shell can start it.";
  return `It was queued with other variables than this shell has. ${need}`;
}

/** Why nothing takes up what waits with these variables, if nothing does. */
export function whyUnwatched(store: Store, variables: ShellMark): string | undefined {
  return isWatched(store, variables) || variablesNow(store).mark === variables.mark
    ? undefined
    : describeNeed(variables);
}
