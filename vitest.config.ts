import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Generous, because these only catch a hang: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      { extends: true, test: { name: "default", include: ["src/**/*.test.ts", "test/*.test.ts"] } },
      { extends: true, test: { name: "full", include: ["test/full/*.test.ts"] } },
    ],
  },
});
