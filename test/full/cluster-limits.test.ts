import { expect, it } from "vitest";
import { until } from "../support/scratch.ts";
import { useCluster } from "./support/cluster.ts";

const createCluster = useCluster();

it("tells the board of a worker's silent agent, and of when its limit resets", async () => {
  const { world, board, detach, addWorker } = await createCluster();
  const { machine } = await addWorker("one");
  const resetsAt = new Date(Date.now() + 7200_000).toISOString();
  const prompt = `console.error("connecting"); await agent.gate("limit"); agent.fail(429, "No", { resetsAt: "${resetsAt}" })`;
  const { id } = await detach(prompt);
  await machine.noted("at limit");
  expect(await until(async () => (await board.card(id)).silence)).toMatchObject({ stderr: "connecting" });

  machine.openGate("limit");
  expect(await world.json("wait", id)).toMatchObject({
    silence: null,
    run: { error: { code: "usage-limit", resetsAt } },
  });
});
