// A queued run on a course can be held back: its batch is stopped, or its runtime is at a usage limit.

import type { Store } from "./store.ts";

const runtimeOf = (run: string): string =>
  `coalesce(${run}.manifest ->> '$.launcher.runtime', ${run}.remote ->> 'runtime')`;

/** What a person asks for later is never held. */
const IS_UNASKED = `run.job ->> '$.actor.kind' = 'rule'
  OR NOT EXISTS (SELECT 1 FROM runs WHERE taskId = run.taskId AND startedAt IS NOT NULL)`;

/** The next run could start before the scheduler has seen the one that met the limit. */
const AT_LIMIT = `SELECT runtime FROM waits WHERE dueAt > strftime('%Y-%m-%dT%H:%M:%fZ')
  UNION SELECT ${runtimeOf("ended")} FROM runs AS ended WHERE awaitsRules AND outcome ->> '$.error.code' = 'usage-limit'`;

/** Such a turn is tried, since another runtime then takes over. */
const HAS_FALLBACK = `run.job ->> 'purpose' = 'edit'
  AND EXISTS (SELECT 1 FROM members WHERE taskId = run.taskId AND fallback IS NOT NULL)`;

/** A condition on `runs AS run`. */
export const IS_HELD = `EXISTS (SELECT 1 FROM tasks WHERE id = run.taskId AND course IS NOT NULL
  AND run.startedAt IS NULL AND run.job ->> 'purpose' IN ('edit', 'review', 'merge', 'pr') AND (${IS_UNASKED})
  AND (batch IN (SELECT id FROM batches WHERE stopped IS NOT NULL)
    OR (${runtimeOf("run")} IN (${AT_LIMIT}) AND NOT (${HAS_FALLBACK}))))`;

export function isHeld(store: Store, runId: string): boolean {
  return store.get(`SELECT 1 FROM runs AS run WHERE id = ? AND ${IS_HELD}`, runId) !== undefined;
}
