import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Generous, because these only catch a hang: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Most of a test's time is spent waiting on other processes, so one worker for each core leaves none idle.
    maxWorkers: "100%",
    projects: [
      { extends: true, test: { name: "default", include: ["{src,web}/**/*.test.ts", "test/*.test.ts"] } },
      { extends: true, test: { name: "full", include: ["test/full/*.test.ts"] } },
    ],
  },
});
