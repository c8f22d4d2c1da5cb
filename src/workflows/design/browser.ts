import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Locator, Page } from "playwright-core";
import { ignore } from "../../diagnostics/log.ts";
import type { Inspection } from "./operations.ts";
import type { Served } from "./site.ts";

const ACTION_MS = 5000;
const KEPT_REMARKS = 50;
const MAX_PAGE_HEIGHT = 6000;
const MAX_AUDITED_NODES = 5;
/** What Chromium says of Belay's own headers is no fault of the page. */
const OWN_POLICY = /both allow-scripts and allow-same-origin/;

/** Chromium with one candidate in it, and no way to anything else. */
export class DesignBrowser {
  readonly #launch: () => Promise<BrowserContext>;
  #context: BrowserContext | undefined;
  #page: Page | undefined;
  #opened = 0;
  #remarks: string[] = [];
  #viewport = { width: 1280, height: 800 };
  #media: Parameters<Page["emulateMedia"]>[0] = {};

  constructor(launch: () => Promise<BrowserContext>) {
    this.#launch = launch;
  }

  /** Each candidate has an origin of its own, so nothing that one stored reaches the next. */
  async open(serve: (path: string) => Promise<Served>): Promise<void> {
    this.#context ??= await this.#launch();
    await this.discard();
    // Below the root, as on the canvas, so that a path which would break there breaks here.
    const base = `https://candidate-${++this.#opened}.invalid/1/`;
    const page = await this.#context.newPage();
    page.setDefaultTimeout(ACTION_MS);
    const remark = (text: string): unknown =>
      this.#remarks.length < KEPT_REMARKS && this.#remarks.push(text.replaceAll(base, "").slice(0, 500));
    page.on("console", (message) => OWN_POLICY.test(message.text()) || remark(`${message.type()}: ${message.text()}`));
    page.on("pageerror", ({ message }) => remark(`uncaught: ${message}`));
    page.on("dialog", (dialog) =>
      dialog.accept().then(
        () => remark(`${dialog.type()}, accepted: ${dialog.message()}`),
        () => {},
      ),
    );
    await page.route("**", async (route) => {
      const url = route.request().url();
      const served = url.startsWith(base)
        ? await serve(url.slice(base.length).replace(/\?.*/, "")).catch(ignore("the agent is told that it was blocked"))
        : undefined;
      if (served?.status !== 200)
        remark(served ? `missing: ${url}` : `blocked: ${url}. Use relative paths to your own files.`);
      // A navigation that is given no content leaves the page where it is.
      await route.fulfill(served ?? { status: route.request().isNavigationRequest() ? 204 : 403 }).catch(() => {});
    });
    this.#page = page;
    await Promise.all([page.setViewportSize(this.#viewport), page.emulateMedia(this.#media)]);
    await page.goto(base, { timeout: 3 * ACTION_MS });
  }

  async observe(): Promise<string> {
    const elements = await this.#current.ariaSnapshot({ mode: "ai" });
    return `Console: ${["", ...this.#remarks.splice(0)].join("\n- ") || "nothing new"}\n\nElements:\n${elements}`;
  }

  async act({ action, ref, targetRef, value, amount = 600, milliseconds = 500 }: Inspection): Promise<unknown> {
    const page = this.#current;
    const at = (given = ref): Locator => page.locator(`aria-ref=${required(given, "a ref")}`);
    const words = (): string => required(value, "a value");
    const actions: Record<NonNullable<typeof action>, () => Promise<unknown>> = {
      click: () => at().click(),
      double_click: () => at().dblclick(),
      hover: () => at().hover(),
      focus: () => at().focus(),
      fill: () => at().fill(words()),
      type: () => (ref ? at().pressSequentially(words()) : page.keyboard.type(words())),
      key: () => (ref ? at() : page.keyboard).press(words()),
      select: () => at().selectOption(words()),
      check: () => at().check(),
      uncheck: () => at().uncheck(),
      scroll: () => page.mouse.wheel(0, amount),
      scroll_into_view: () => at().scrollIntoViewIfNeeded(),
      drag: () => at().dragTo(at(required(targetRef, "a targetRef"))),
      wait: () => sleep(milliseconds),
    };
    return actions[required(action, "an action")]();
  }

  screenshot(fullPage = false): Promise<Buffer> {
    const clip = fullPage ? { x: 0, y: 0, width: this.#viewport.width, height: MAX_PAGE_HEIGHT } : undefined;
    return this.#current.screenshot({ fullPage, clip, timeout: 3 * ACTION_MS });
  }

  async setViewport({ width = this.#viewport.width, height = this.#viewport.height }: Inspection): Promise<void> {
    await this.#current.setViewportSize({ width, height });
    this.#viewport = { width, height };
  }

  async setMedia({ colorScheme, reducedMotion }: Inspection): Promise<void> {
    this.#media = {
      ...this.#media,
      ...(colorScheme && { colorScheme }),
      ...(reducedMotion !== undefined && { reducedMotion: reducedMotion ? "reduce" : "no-preference" }),
    };
    await this.#current.emulateMedia(this.#media);
  }

  async audit(): Promise<string> {
    const { default: axe } = await import("axe-core");
    await this.#current.evaluate(axe.source);
    const { violations } = (await this.#current.evaluate(
      "axe.run({ resultTypes: ['violations'] })",
    )) as import("axe-core").AxeResults;
    const lines = violations.flatMap(({ impact, help, nodes }) => [
      `${impact}: ${help} (${nodes.length})`,
      ...nodes
        .slice(0, MAX_AUDITED_NODES)
        .map(({ target, failureSummary = "" }) => `  ${target}: ${failureSummary.replace(/\s+/g, " ")}`),
    ]);
    return (
      lines.join("\n") || "The audit found no violation. It cannot judge focus order or wording, so try those yourself."
    );
  }

  /** Closes the candidate. A page that hangs is ended by this too. */
  async discard(): Promise<void> {
    const page = this.#page;
    this.#page = undefined;
    this.#remarks = [];
    await page?.close();
  }

  get #current(): Page {
    return required(this.#page, "a candidate: call open_candidate first");
  }
}

function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`This needs ${what}.`);
  return value;
}
