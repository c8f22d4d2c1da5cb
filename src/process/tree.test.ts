import { randomUUID } from "node:crypto";
import { expect, it, onTestFinished, vi } from "vitest";
import { ProcessTree } from "./tree.ts";

it("names a process that outlives SIGKILL, and does not wait for it for ever", async () => {
  const tree = new ProcessTree(randomUUID());
  const child = tree.spawn({ executable: "/bin/cat", args: [], cwd: "/", env: {} });
  onTestFinished(() => {
    vi.restoreAllMocks();
    child.kill();
  });
  // As with a process in uninterruptible sleep, no signal has any effect.
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const kill = vi.spyOn(process, "kill").mockImplementation(() => {
    now += 7000;
    return true;
  });
  await expect(tree.end()).rejects.toMatchObject({
    code: "process-survived",
    message: expect.stringContaining(String(child.pid)),
  });
  expect(kill.mock.calls).toEqual([
    [child.pid, "SIGTERM"],
    [child.pid, "SIGKILL"],
  ]);
});
