// The campaign's agent. It notes all that it hears and writes, in a folder that no fault touches.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../../bench/acp.mjs";

const folder = process.argv[2];
const note = (what, prompt) => appendFileSync(join(folder, "heard.log"), `${what} ${prompt}\n`);
let latest;

serve(
  async (prompt, { say, ask }) => {
    latest = prompt;
    note("prompt", prompt);
    // It leaves the agent's session, as a real agent's shell does.
    spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).on("error", () => {});
    writeFileSync(`${prompt}.txt`, prompt);
    note("wrote", prompt);
    await say("Working. ");
    if (prompt === "asks") await ask("Run it");
    while (prompt === "waits" && !existsSync(join(folder, "gate"))) await sleep(10);
    await say("Done.");
  },
  (outcome) => note(outcome.optionId ?? outcome.outcome, latest),
);
