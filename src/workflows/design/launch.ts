import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type BrowserContext, chromium } from "playwright-core";
import type { Enclosure } from "../../evidence/command.ts";
import { BASE_VARIABLES, pickVariables } from "../../process/environment.ts";
import type { Started } from "../../process/tree.ts";
import type { Supervised } from "../../runs/supervise.ts";

/** Chromium is driven on descriptors 3 and 4, and a confined program has only the standard ones. */
const REWIRE = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1';

const FLAGS = [
  ...["--headless", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run", "--user-data-dir=profile"],
  ...["--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"],
  ...["--password-store=basic", "--use-mock-keychain", "--mute-audio", "--hide-scrollbars"],
  // Every request is answered or refused before it leaves. These close what that cannot see, such as WebRTC.
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--proxy-server=http://none.invalid",
  "--proxy-bypass-list=<-loopback>",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/** Chromium runs code that an agent wrote, so it gets a sandbox too. It ends with the run's process tree. */
export class ChromiumLauncher {
  readonly #run: Supervised;
  #enclosure: Enclosure | undefined;

  constructor(run: Supervised) {
    this.#run = run;
  }

  async launch(executable: string): Promise<BrowserContext> {
    const scratch = join(this.#run.places.scratch, "browser");
    const home = join(scratch, "home");
    mkdirSync(home, { recursive: true });
    this.#enclosure ??= await this.#run.enclose("browser", {
      worktree: null,
      scratch,
      folders: [home],
      stack: { upper: join(scratch, "layer") },
    });
    // Its own sandbox starts neither inside Belay's nor as root.
    const own = this.#run.settings.sandbox || process.getuid?.() === 0 ? ["--no-sandbox"] : [];
    const { child, ready } = this.#enclosure.start({
      executable: "/bin/sh",
      args: ["-c", REWIRE, "sh", executable, ...FLAGS, ...own],
      cwd: home,
      // It leaves a socket in the temporary folder, whose path must be short.
      env: { ...pickVariables(process.env, BASE_VARIABLES), HOME: home, TMPDIR: "." },
    });
    await ready;
    const browser = await chromium.connectOverCDP(transportOver(child));
    return browser.newContext({ acceptDownloads: false, serviceWorkers: "block" });
  }

  /** Call it once the run's processes are gone. */
  close(): void {
    this.#enclosure?.close();
  }
}

interface Transport {
  send(message: object): void;
  close(): void;
  onmessage?(message: object): void;
  onclose?(): void;
}

/** Each message is JSON, and ends with a zero byte. */
function transportOver(child: Started["child"]): Transport {
  const transport: Transport = {
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\0`),
    close: () => child.stdin.end(),
  };
  let partial = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    const [first = "", ...rest] = text.split("\0");
    const messages = [partial + first, ...rest];
    partial = messages.pop() ?? "";
    // Playwright expects each in a turn of its own.
    for (const message of messages) setImmediate(() => transport.onmessage?.(JSON.parse(message)));
  });
  child.once("exit", () => transport.onclose?.());
  return transport;
}
