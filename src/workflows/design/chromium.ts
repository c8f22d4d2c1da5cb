import which from "which";
import { type HomeSettings, resolveSettingsPath } from "../../config/home-settings.ts";
import { BelayError } from "../../model/error.ts";
import { searchPath } from "../../tools/search-path.ts";

const USUAL = [
  ...["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"],
  ...["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`),
];

/** `agentFolders` are where agents write, so no program is looked for there. */
export function findChromium(settings: HomeSettings, agentFolders: string[] = []): string {
  const { browser } = settings.design;
  const wanted = browser ? [browser.includes("/") ? resolveSettingsPath(settings, browser) : browser] : USUAL;
  const [found] = wanted.flatMap((name) => which.sync(name, { path: searchPath(agentFolders), nothrow: true }) ?? []);
  if (found) return found;
  const message = `Design needs Chromium, and ${browser ? `${browser} is no executable file` : "none is on PATH"}.`;
  const hint = `install it, as with \`sudo apt install chromium\`, or set \`design.browser\` in ${settings.file} to its full path.`;
  throw new BelayError("browser-missing", message, hint);
}
