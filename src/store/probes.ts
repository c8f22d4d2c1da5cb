import type { RuntimeManifest } from "../model/manifest.ts";
import type { Store } from "./store.ts";

export function findProbe(store: Store, key: string): RuntimeManifest | undefined {
  return store.get<{ manifest: RuntimeManifest }>("SELECT manifest FROM probes WHERE key = ?", key)?.manifest;
}

export function saveProbe(store: Store, key: string, manifest: RuntimeManifest): void {
  store.run("REPLACE INTO probes VALUES (?, ?)", key, manifest);
}
