import { afterEach, expect, it, vi } from "vitest";
import { during } from "../diagnostics/progress.ts";
import { note } from "./output.ts";
import { screen, withScreen } from "./screen.ts";

const ERASE = "\r\x1b[J";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** Returns what a command writes to each stream, with "*" for the spinner. */
async function outputOf(command, { json = false, stdout = true, stderr = true, term = "xterm" } = {}) {
  const written = { stdout: "", stderr: "" };
  const stream = (name, isTTY) => ({ isTTY, write: (text) => (written[name] += text.replace(/[⠀-⣿]/g, "*")) });
  vi.useFakeTimers();
  vi.stubGlobal("process", {
    ...process,
    env: { TERM: term, NO_COLOR: "1" },
    stdout: stream("stdout", stdout),
    stderr: stream("stderr", stderr),
  });
  await withScreen(json, command).finally(vi.unstubAllGlobals);
  return written;
}

const lasting = (ms: number) => () => vi.advanceTimersByTimeAsync(ms);

it("shows a slow step on standard error, and erases it", async () => {
  const written = await outputOf(() => during("Probing\nan agent", lasting(400)));
  expect(written).toEqual({ stdout: "", stderr: `* 0s · Probing ⏎ an agent${ERASE}` });
});

it("does not show a quick step", async () => {
  expect(await outputOf(() => during("Probing", lasting(300)))).toEqual({ stdout: "", stderr: "" });
});

it.for([{ json: true }, { stdout: false }, { stderr: false }, { term: "dumb" }])(
  "shows nothing with %o",
  async (setting) => {
    expect(await outputOf(() => during("Probing", lasting(5000)), setting)).toEqual({ stdout: "", stderr: "" });
  },
);

it("shows the innermost step, and the time of the whole", async () => {
  const { stderr } = await outputOf(() =>
    during("Preparing", async () => {
      await lasting(2000)();
      await during("Probing", lasting(400));
    }),
  );
  expect(stderr.split(ERASE).slice(-3)).toEqual(["* 2s · Probing", "* 2s · Preparing", ""]);
});

it("gives way to a note and to a prompt", async () => {
  const { stderr } = await outputOf(() =>
    during("Working", async () => {
      await lasting(400)();
      note("a note");
      await screen.lend(lasting(5000));
    }),
  );
  expect(stderr).toEqual(`* 0s · Working${ERASE}a note\n`);
});
