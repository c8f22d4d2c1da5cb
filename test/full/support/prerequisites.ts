import { beforeEach } from "vitest";
import which from "which";
import { whyNoAgents } from "./agents.ts";
import { whyNoOfflineNetwork } from "./offline.ts";

/** Given a reason why they cannot run, skips the enclosing suite's tests and says so. In CI that is a failure. */
export function requirePrerequisite(reason: string | undefined): void {
  if (reason === undefined) return;
  if (process.env.CI) throw new Error(`CI must run these tests, but ${reason}.`);
  console.warn(`Skipping these tests: ${reason}.`);
  beforeEach(({ skip }) => skip(reason));
}

export function requireRealAgents(): void {
  requirePrerequisite(whyNoOfflineNetwork() ?? whyNoAgents());
}

export function whyMissing(program: string): string | undefined {
  return which.sync(program, { nothrow: true }) ? undefined : `${program} is not installed`;
}
