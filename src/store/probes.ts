import type { RuntimeManifest } from "../model/manifest.ts";
import type { Attestation } from "../model/sandbox.ts";
import type { Store } from "./store.ts";

export function findProbe(store: Store, key: string): RuntimeManifest | undefined {
  return store.get<{ manifest: RuntimeManifest }>("SELECT manifest FROM probes WHERE key = ?", key)?.manifest;
}

export function saveProbe(store: Store, key: string, manifest: RuntimeManifest): void {
  store.run("REPLACE INTO probes VALUES (?, ?)", key, manifest);
}

export function findTrial(store: Store, key: string): Attestation | undefined {
  return store.get<{ attestation: Attestation }>("SELECT attestation FROM attestations WHERE key = ?", key)
    ?.attestation;
}

export function saveTrial(store: Store, key: string, attestation: Attestation): void {
  store.run("REPLACE INTO attestations VALUES (?, ?)", key, attestation);
}

export function forgetTrials(store: Store): void {
  store.run("DELETE FROM attestations");
}
