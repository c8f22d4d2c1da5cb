import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Generous, because these only catch a hang: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        // Much of a test's time is spent waiting on other processes, so it takes two workers to keep a core busy.
        test: {
          name: "default",
          include: ["{src,web}/**/*.test.ts", "test/*.test.ts"],
          maxWorkers: 2 * availableParallelism(),
        },
      },
      {
        extends: true,
        test: { name: "full", include: ["test/full/*.test.ts"], maxWorkers: "100%", sequence: { groupOrder: 1 } },
      },
    ],
  },
});
