import { digest } from "../model/digest.ts";
import type { Attestation, SandboxPolicy } from "../model/sandbox.ts";
import { VERSION } from "../model/version.ts";
import { openProbeFolder } from "../runtimes/probe-folder.ts";
import { findTrial, saveTrial } from "../store/probes.ts";
import type { Store } from "../store/store.ts";

/** Proves that this machine can enforce a policy, or rejects with why not. A proof stands until a sandbox fails. */
export async function proveConfinable(store: Store, policy: SandboxPolicy, limitMs: number): Promise<Attestation> {
  const key = digest({ policy, path: process.env.PATH ?? "", belay: VERSION });
  const known = findTrial(store, key);
  if (known) return known;
  const [{ tryPolicy }, folder] = await Promise.all([import("../sandbox/trial.ts"), openProbeFolder(store.home)]);
  try {
    const attestation = await tryPolicy(policy, folder, limitMs);
    saveTrial(store, key, attestation);
    return attestation;
  } finally {
    await folder.remove();
  }
}
