import { chromium } from "playwright-core";
import which from "which";

/** The machine's Chromium. It can resolve no name but localhost, so it reaches only servers on the loopback. */
export function launchChromium(executablePath = which.sync("chromium")) {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"];
  return chromium.launch({ executablePath, args });
}
