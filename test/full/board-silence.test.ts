import { test } from "vitest";
import { startBoard } from "../support/board.ts";
import { createWorld } from "../support/world.ts";
import { expectAccessible, shows, useBrowser } from "./support/browser.ts";

const open = useBrowser();

test("a silent agent is shown on its card and its page, and then the limit that ends its run", async () => {
  const world = createWorld({
    turn: async (agent) => {
      await agent.say("I will start with the tests.");
      console.error("WARN connection to the model was reset\nWARN reconnecting");
      await agent.gate("limit");
      agent.fail(429, "Weekly limit reached. Try again in 2 days.");
    },
  });
  await world.detach();
  const page = await open((await startBoard(world)).url);
  await shows(page, /Silent for \d+s/);
  await page.getByRole("link", { name: /do the work/ }).click();
  await shows(page, /WARN reconnecting/);
  await expectAccessible(page);

  world.openGate("limit");
  await shows(page, /has reached a usage or rate limit\. It resets on/);
  await page.getByText(/Silent for/).waitFor({ state: "detached" });
});
