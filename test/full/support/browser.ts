import { writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
// Later releases send a command for themes that Firefox does not know.
import { firefox } from "playwright-for-firefox";
import { afterAll, expect, onTestFinished } from "vitest";
import which from "which";
import { launchChromium } from "../../../scripts/chromium.mjs";
import { quoteWord } from "../../../src/process/shell.ts";
import { startBoard } from "../../support/board.ts";
import { git, scratchFolder } from "../../support/scratch.ts";
import { createWorld } from "../../support/world.ts";
import { requirePrerequisite, whyMissing } from "./prerequisites.ts";

const FIREFOX = ["firefox", "firefox-esr"].find((name) => !whyMissing(name));

/** The machine's Firefox, which can reach only servers on the loopback. */
function launchFirefox() {
  const firefoxUserPrefs = {
    "network.dns.disabled": true,
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.socks_port": 1,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
  };
  return firefox.launch({ channel: "moz-firefox", executablePath: which.sync(FIREFOX), firefoxUserPrefs });
}

/** One browser for the enclosing suite. */
export function useBrowser(name = process.env.BELAY_TEST_BROWSER ?? "chromium") {
  requirePrerequisite(whyMissing(name === "firefox" ? (FIREFOX ?? name) : name));
  let launched: Promise<Browser> | undefined;
  afterAll(async () => (await launched)?.close());
  return pagesOf(() => {
    launched ??= name === "firefox" ? launchFirefox() : launchChromium();
    return launched;
  });
}

/** For one test: a Chromium that is started through `prefix`, so that it shares the offline network of a real agent. */
export function browserIn(prefix: string[]) {
  const launcher = join(scratchFolder(), "chromium");
  const command = [...prefix, which.sync("chromium")].map(quoteWord).join(" ");
  writeFileSync(launcher, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  const launched = launchChromium(launcher);
  onTestFinished(async () => (await launched).close());
  return pagesOf(() => launched);
}

/** The test fails if a page throws, breaks its content security policy, or asks for an address that starts with none of its origin and `others`. */
function pagesOf(browser: () => Promise<Browser>) {
  return async function open(url: string, options: BrowserContextOptions = {}, others: string[] = []) {
    const context = await (await browser()).newContext({ viewport: { width: 1280, height: 800 }, ...options });
    context.setDefaultTimeout(45_000);
    // In Firefox, `fill` sets a field's value from a script, which React would take for its own doing.
    if (context.browser().browserType().name() === "firefox")
      await context.addInitScript(() =>
        addEventListener("input", (event) => event.isTrusted || event.target._valueTracker?.setValue("\0"), true),
      );
    const allowed = [`${new URL(url).origin}/`, `blob:${new URL(url).origin}/`, ...others];
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error().stack)));
    context.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    context.on(
      "request",
      (request) => allowed.some((start) => request.url().startsWith(start)) || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    await page.getByRole("heading").first().waitFor();
    return page;
  };
}

export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
export const shows = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

/** In the light theme and in the dark one. */
export async function expectAccessible(page: Page) {
  if (await page.evaluate("!window.axe")) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(
      async () => (await window.axe.run({ resultTypes: ["violations"] })).violations,
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`),
      ),
    ).toEqual([]);
  }
}

export const enabled = (page: Page, name: string) => button(page, name).and(page.locator(":enabled")).waitFor();

/** Makes worlds whose user can commit, each with its board in a page. */
export function boardsIn(open: ReturnType<typeof useBrowser>) {
  return async (script: object, setting = {}, options = {}) => {
    const world = createWorld(script, setting);
    git(world.repository, "config", "user.name", "Test");
    git(world.repository, "config", "user.email", "test@example.com");
    const board = await startBoard(world);
    const page = await open(board.url, options);
    return { world, board, page, visit: (path: string) => page.goto(board.origin + path) };
  };
}
