import type { Repository } from "../git/repository.ts";
import type { Store } from "./store.ts";

export function approveRecipe(store: Store, { gitDir }: Repository, digest: string): void {
  store.commit(() => store.run("REPLACE INTO recipes (gitDir, digest) VALUES (?, ?)", gitDir, digest));
}

export function isRecipeApproved(store: Store, { gitDir }: Repository, digest: string): boolean {
  return store.get("SELECT 1 FROM recipes WHERE gitDir = ? AND digest = ?", gitDir, digest) !== undefined;
}
