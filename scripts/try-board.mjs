// Opens the demo's board with the given `belay` in Chromium, and goes as far as a diff with a finding on it.
// With a second argument it saves a picture of the board there, which make-pictures.mjs does for the README.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { launchChromium } from "./chromium.mjs";

const [belay, picture] = process.argv.slice(2);
const demo = spawn(belay, ["demo", "--board", "--no-open", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
const browser = await launchChromium();
try {
  const [url] = await once(createInterface(demo.stdout), "line");
  const page = await browser.newPage({ viewport: { width: 1360, height: 560 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  for (const text of ["Check every year", "Needs recovery", "Conflicts", "Working"])
    await page.getByText(text).first().waitFor();
  if (picture) await page.screenshot({ path: picture });
  await page.getByText("Add ISO week numbers").click();
  await page.getByRole("link", { name: /^Changes/ }).click();
  await page.getByText("Summer time can lose a week").waitFor();
  await page.locator("[style*='--diffs-token']").first().waitFor();
  const { openapi } = await page.evaluate(async () => {
    const headers = { authorization: `Bearer ${localStorage.getItem("token")}` };
    return (await fetch("/api/openapi.json", { headers })).json();
  });
  if (!openapi) throw new Error("The API has no description");
  console.log("The board works.");
} finally {
  await browser.close();
  demo.kill("SIGINT");
  await once(demo, "exit");
}
