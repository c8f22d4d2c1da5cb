import type { HomeSettings } from "../config/home-settings.ts";
import type { Offer } from "../model/cluster.ts";
import { BelayError } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import { offerOf } from "../runs/placement.ts";
import { knownRuntimes } from "../runtimes/discovery.ts";
import { environmentContract } from "../runtimes/environment.ts";
import { profileOf, shortName } from "../runtimes/registry.ts";
import type { Store } from "../store/store.ts";
import { allWorkers, isPresent, type WorkerRecord } from "../store/workers.ts";

/** A runtime on whichever worker takes the turn. It need not be installed here. */
export interface RemoteRuntime {
  isRemote: true;
  /** The environment says which of this machine's variables are redacted from the prompt. */
  launcher: Pick<Launcher, "runtime" | "readOnly" | "environment">;
  /** What it can do, if the worker is known already. */
  runtime: Offer | undefined;
}

interface Wanted {
  name: string | undefined;
  readOnly: boolean;
  /** The variables that the user added for the repository. */
  listed: string[];
  holder?: WorkerRecord | undefined;
}

export function remoteRuntime(
  store: Store,
  home: HomeSettings,
  { name, readOnly, listed, holder }: Wanted,
): RemoteRuntime {
  const id = chooseOffered(store, home, name ?? home.defaultRuntime);
  const own = knownRuntimes(home).find(({ profile }) => profile.id === id)?.env ?? [];
  const environment = environmentContract(profileOf(id), [...own, ...listed]);
  return {
    isRemote: true,
    launcher: { runtime: id, readOnly, environment },
    runtime: holder && offerOf(holder, id),
  };
}

/** The runtime that was asked for, else the only one on offer. A known one is accepted with no worker online. */
function chooseOffered(store: Store, home: HomeSettings, name: string | undefined): string {
  const offeredBy = (workers: WorkerRecord[]): string[] =>
    workers.flatMap(({ offers }) => offers.map(({ runtime }) => runtime));
  const workers = allWorkers(store);
  const offered = [...new Set(offeredBy(workers.filter(isPresent)))];
  const offers = offered.length > 0 ? `Workers offer ${offered.map(shortName).join(", ")}.` : "No worker is online.";
  if (name === undefined) {
    if (offered[0] && offered.length === 1) return offered[0];
    throw new BelayError(
      "runtime-required",
      `No runtime is chosen. ${offers}`,
      `set \`defaultRuntime\` in ${home.file}, or choose one.`,
      { option: "runtime" },
    );
  }
  const known = [...offeredBy(workers), ...knownRuntimes(home).map(({ profile }) => profile.id)];
  const id = known.find((each) => each.toLowerCase() === profileOf(name).id.toLowerCase());
  if (id) return id;
  const hint = "choose another, or add it under `runtimes` in a worker's settings and restart that worker.";
  throw new BelayError("unknown-runtime", `There is no runtime "${name}". ${offers}`, hint);
}
