import { join } from "node:path";
import type { Attestation, SandboxPolicy } from "../model/sandbox.ts";
import { Deferred } from "../process/time.ts";
import type { ProcessTree } from "../process/tree.ts";
import { Gate } from "./gate.ts";
import { MECHANISM, Sandbox } from "./sandbox.ts";

/** Opens a sandbox around nothing, to learn whether this machine can enforce a policy. Rejects with the reason. */
export async function tryPolicy(
  policy: SandboxPolicy,
  { cwd, scratch, processes }: { cwd: string; scratch: string; processes: ProcessTree },
  limitMs: number,
): Promise<Attestation> {
  const attested = new Deferred<Attestation>();
  const gate = new Gate({ ask: async () => false, report() {} });
  const request = {
    policy,
    processes,
    gate,
    worktree: null,
    trial: true,
    scratch,
    folders: [cwd],
    stack: { upper: scratch, overlays: MECHANISM.canOverlay(join(scratch, "overlay")) },
    limitMs,
    onAttested: attested.resolve,
  };
  const sandbox = await Sandbox.open(request);
  try {
    await sandbox.start({ executable: "/bin/sh", args: ["-c", ":"], cwd, env: { PATH: process.env.PATH ?? "" } }).ready;
    return await attested.promise;
  } finally {
    await processes.end();
    sandbox.close();
  }
}
