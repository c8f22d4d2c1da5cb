import type { Entry } from "../model/event.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import type { ProcessTree } from "../process/tree.ts";
import type { AgentHost } from "../runtimes/adapter.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { ToolSource } from "./source.ts";

export interface ToolOptions {
  manifest: LaunchManifest;
  /** Belay's own tools for this turn. */
  own: ToolSource[];
  /** Where the grant is left for the agent's processes. It need not exist yet, and is removed however the run ends. */
  scratch: string;
  /** Where agents write. No program is looked for there. */
  agentFolders: string[];
  processes: Pick<ProcessTree, "spawn">;
  redactor: Redactor;
  journal: { add(entry: Entry): void; flush(): Promise<void> };
  /** The broker. */
  ask: AgentHost["ask"];
  /** Revokes the grant. */
  signal: AbortSignal;
}
