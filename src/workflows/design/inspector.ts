import { stripVTControlCharacters } from "node:util";
import { ignore } from "../../diagnostics/log.ts";
import { observeTree } from "../../evidence/tree.ts";
import { toProblem } from "../../model/error.ts";
import { aborted, TIMED_OUT, within } from "../../process/time.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { errorResult, type ToolResult } from "../../tools/results.ts";
import type { CallEnding, ToolSource } from "../../tools/source.ts";
import type { DesignBrowser } from "./browser.ts";
import { type Inspection, inspection, TOOL } from "./operations.ts";
import { serveFile } from "./site.ts";

const CALL_MS = 60_000;
const MAX_TEXT = 32 * 1024;
/** In Base64 this is the 5 MiB that models take. */
const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;

/** The tool with which an agent sees its design. The gateway decides whether a call may come this far. */
export class Inspector implements ToolSource {
  readonly server = { name: "belay-design", deny: [], ask: [] };
  readonly tools = [TOOL];
  readonly instructions = undefined;
  readonly lost = null;
  /** The tree that the agent last opened. */
  candidate: string | undefined;
  readonly #run: Supervised;
  readonly #browser: DesignBrowser;
  /** There is one page, so calls take turns. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(run: Supervised, browser: DesignBrowser) {
    this.#run = run;
    this.#browser = browser;
  }

  async connect(): Promise<void> {}

  async call(_: string, input: Record<string, unknown>, cancelled: AbortSignal): Promise<CallEnding> {
    const performed = this.#last.then(() => this.#attempt(input, cancelled));
    this.#last = performed;
    const ending = await Promise.race([performed, aborted(cancelled)]);
    return (
      ending ?? { status: "unanswered", reason: "it was cancelled", result: errorResult("The call was cancelled.") }
    );
  }

  async close(): Promise<void> {}

  async #attempt(input: Record<string, unknown>, cancelled: AbortSignal): Promise<CallEnding> {
    try {
      cancelled.throwIfAborted();
      const { data, error } = inspection.safeParse(input);
      if (!data) throw new Error(error.issues.map(({ path, message }) => [...path, message].join(": ")).join("; "));
      const result = await within(CALL_MS, this.#perform(data, cancelled));
      if (result !== TIMED_OUT) return { status: "completed", reason: null, result };
      void this.#browser.discard().catch(ignore("the browser ends with the run"));
      throw new Error(
        "The page did not answer, so it was closed. Look for an endless loop, and open a candidate again.",
      );
    } catch (error) {
      // The browser's own errors name its files.
      const reason = this.#shown(
        stripVTControlCharacters(toProblem(error).message).replace(/(?<![\w:/<])\/[\w.-]+\/\S+/g, "…"),
      )
        .slice(0, 1000)
        .toWellFormed();
      return { status: "failed", reason, result: errorResult(reason) };
    }
  }

  async #perform(request: Inspection, cancelled: AbortSignal): Promise<ToolResult> {
    const browser = this.#browser;
    switch (request.operation) {
      case "screenshot": {
        const picture = await browser.screenshot(request.fullPage);
        if (picture.length > MAX_IMAGE_BYTES)
          throw new Error("The picture is too large. Leave fullPage out, or set a smaller viewport.");
        return { content: [{ type: "image", mimeType: "image/png", data: picture.toString("base64") }] };
      }
      case "accessibility":
        return this.#text(await browser.audit());
      case "open_candidate":
        return this.#open(cancelled);
      case "act":
        await browser.act(request);
        break;
      case "set_viewport":
        await browser.setViewport(request);
        break;
      case "set_media":
        await browser.setMedia(request);
        break;
    }
    return this.#text(await browser.observe());
  }

  /** The browser is given the frozen tree and never the folder, so a later edit cannot pass for what was seen. */
  async #open(cancelled: AbortSignal): Promise<ToolResult> {
    const { worktree, journal } = this.#run;
    const tree = await observeTree(this.#run);
    const serve = (path: string): ReturnType<typeof serveFile> => serveFile(worktree, tree, path);
    if ((await serve("")).status !== 200) throw new Error("There is no index.html to open.");
    await this.#browser.open(serve);
    const seen = await this.#browser.observe();
    cancelled.throwIfAborted();
    this.candidate = tree;
    journal.add({ kind: "design.opened", payload: { tree } });
    return this.#text(seen);
  }

  #text(text: string): ToolResult {
    return { content: [{ type: "text", text: this.#shown(text) }] };
  }

  #shown(text: string): string {
    const masked = this.#run.redactor.text(text);
    return masked.length > MAX_TEXT ? `${masked.slice(0, MAX_TEXT).toWellFormed()}\n(The rest is left out.)` : masked;
  }
}
