// Stands in for the little of Vitest that the tests' support files need. See `test-support-hooks.mjs`.

const cleanups = [];

export const vi = {};
export const onTestFinished = (cleanup) => void cleanups.push(cleanup);

/** Calls `body` as if it were a test. */
export async function withCleanups(body) {
  try {
    return await body();
  } finally {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  }
}
