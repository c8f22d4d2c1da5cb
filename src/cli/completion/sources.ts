// Where the values of a field come from. Nothing here runs Git or the scheduler, since a person is waiting on a key.

import { defaultHome } from "../../store/home.ts";
import { type Listed, type Named, namesOf } from "../../store/names.ts";
import { pendingRequests } from "../../store/requests.ts";
import { Store } from "../../store/store.ts";

export type Source = Listed | "request" | "runtime" | "file" | string[];

/** By a field's name, or by a command's and a field's where the name alone does not tell. */
export const SOURCES: Record<string, Source> = {
  task: "task",
  more: "task",
  after: "task",
  runtime: "runtime",
  runtimes: "runtime",
  review: "runtime",
  batch: "batch",
  add: "batch",
  discussion: "discussion",
  from: "discussion",
  "discussions id": "discussion",
  "design continue": "design",
  "designs id": "design",
  "inbox id": "request",
  "approve id": "request",
  "reject id": "request",
  "answer id": "request",
  "devices revoke": "device",
  "rewind run": ["undo"],
  "worker action": ["token", "revoke"],
  attachments: "file",
  file: "file",
  path: "file",
  out: "file",
  report: "file",
  export: "file",
};

export async function valuesOf(source: Exclude<Source, "file">, prefix: string): Promise<Named[]> {
  if (Array.isArray(source)) return source.map((id) => ({ id, title: "" }));
  if (source === "runtime") return runtimes();
  const store = Store.openIfCurrent(defaultHome());
  if (!store) return [];
  try {
    return source === "request" ? pendingRequests(store) : namesOf(store, source, prefix);
  } finally {
    store.close();
  }
}

async function runtimes(): Promise<Named[]> {
  const { readHomeSettings } = await import("../../config/home-settings.ts");
  const { knownRuntimes } = await import("../../runtimes/discovery.ts");
  const { shortName } = await import("../../runtimes/registry.ts");
  return knownRuntimes(readHomeSettings(defaultHome())).map(({ profile, executable }) => ({
    id: shortName(profile.id),
    title: executable ? profile.label : `${profile.label}, not installed`,
  }));
}
