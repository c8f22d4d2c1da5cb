import { beforeEach } from "vitest";
import { whyNoAgents } from "./agents.ts";
import { whyNoOfflineNetwork } from "./offline.ts";

/** Skips the enclosing suite's tests, saying why, where real agents cannot run offline. In CI that is a failure. */
export function requireRealAgents(): void {
  const reason = whyNoOfflineNetwork() ?? whyNoAgents();
  if (reason === undefined) return;
  if (process.env.CI) throw new Error(`CI must run the real agents, but ${reason}.`);
  console.warn(`Skipping the tests with real agents: ${reason}.`);
  beforeEach(({ skip }) => skip(reason));
}
