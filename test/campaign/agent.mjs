// The campaign's agent. It notes all that it hears and writes, in a folder that no fault touches.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "../../bench/acp.mjs";

const folder = process.argv[2];
const note = (what, prompt) => appendFileSync(join(folder, "heard.log"), `${what} ${prompt}\n`);
let latest;

const finding = { severity: "major", title: "Wrong", explanation: "It is not so." };
/** To these it only replies. */
const REPLIES = {
  child: "Done.",
  lead: "It is so.",
  skeptic: JSON.stringify({ verdict: "needs-changes", summary: "No.", findings: [finding] }),
  verifier: JSON.stringify({ verdict: "passed", summary: "Yes.", findings: [] }),
  correction: "It is not so.",
  review: JSON.stringify({ verdict: "passed", summary: "Fine.", findings: [] }),
};

/** A person's prompts are one word each. Those that Belay writes get a name. */
function nameOf(text) {
  if (/^\w+$/.test(text)) return text;
  if (text.startsWith("Review the")) return "review";
  if (!text.startsWith("This is a discussion")) return "fix";
  return (
    /You are the (skeptic|verifier)/.exec(text)?.[1] ?? (text.includes("You are the lead") ? "correction" : "lead")
  );
}

serve(
  async (text, { say, ask }) => {
    const prompt = nameOf(text);
    latest = prompt;
    note("prompt", prompt);
    if (prompt in REPLIES) return say(REPLIES[prompt]);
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
