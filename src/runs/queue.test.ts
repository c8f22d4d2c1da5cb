import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { findBrokenLink } from "../model/chain.ts";
import { newId } from "../model/id.ts";
import { allEvents } from "../store/events.ts";
import { insertRequest, pendingRequestIds } from "../store/requests.ts";
import { insertRun, liveRunOf, runsOf, updateRun } from "../store/runs.ts";
import { Store } from "../store/store.ts";
import { insertTask } from "../store/tasks.ts";
import { newTask } from "../tasks/create.ts";
import { type Claim, claimNext, claimWaiting, holds, requestStop, settleRun, takeOver } from "./queue.ts";

it("starts runs in order, one at a time and at most once, whatever happens to them", async () => {
  const store = await Store.open(scratchFolder());
  onTestFinished(() => store.close());
  const action = fc.constantFrom("send", "send", "ask", "stop", "take over", "completed", "failed", "late write");

  fc.assert(
    fc.property(fc.array(action, { maxLength: 25 }), (actions) => {
      const task = newTask(store, { title: "", runtime: "", repository: {}, baseCommit: "", settings: {} });
      const taskId = task.id;
      insertTask(store, task);
      const [started, replaced] = [[], []];
      let claim: Claim | undefined;
      const hold = (next) => {
        if (claim) replaced.push(claim);
        if (next && next.id !== claim?.id) started.push(next.id);
        if (next) updateRun(store, next.id, { supervisorPid: process.pid });
        claim = next;
      };

      for (const name of actions) {
        store.write(() => {
          if (name === "send") {
            insertRun(store, {
              id: newId(12),
              taskId,
              job: { purpose: "edit" },
              prompt: "",
              promptIsExact: 1,
              manifest: null,
            });
            const next = claimNext(store, taskId);
            expect(next === undefined).toBe(claim !== undefined);
            if (next) hold(next);
          } else if (name === "stop") requestStop(store, taskId);
          else if (name === "late write") for (const old of replaced) settleRun(store, old, { state: "failed" }, null);
          else if (claim && name === "ask") insertRequest(store, claim, { id: newId(12), kind: "form" });
          else if (claim && name === "take over") hold(takeOver(store, claim));
          else if (claim) {
            const goesOn = name === "completed" && !holds(store, claim).stopRequested;
            settleRun(store, claim, { state: name }, null);
            hold(claimWaiting(store, taskId).find((next) => next.taskId === taskId));
            expect(pendingRequestIds(store, taskId)).toEqual([]);
            if (!goesOn) expect(claim).toBeUndefined();
          }
        });
        expect(liveRunOf(store, taskId)?.id).toBe(claim?.id);
        // Nothing waits with nobody left to start it.
        if (!claim) expect(runsOf(store, taskId).filter(({ endedAt }) => !endedAt)).toEqual([]);
      }
      expect(runsOf(store, taskId).flatMap(({ id, startedAt }) => (startedAt ? id : []))).toEqual(started);
      expect(findBrokenLink(allEvents(store, taskId))).toBeUndefined();
    }),
    { seed: 1 },
  );
});
