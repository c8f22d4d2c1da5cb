// The soak's agent. It plays its task's part, and notes all that it hears in a folder of its own.
import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "../../bench/acp.mjs";

const [folder, runtime] = process.argv.slice(2);
const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
const git = (...args) => execFileSync("git", args, { encoding: "utf8" });
const log = join(folder, "heard.log");
const cwd = process.cwd();
const note = (entry) => appendFileSync(log, `${JSON.stringify({ ...entry, cwd, supervisor: process.ppid })}\n`);
const KINDS = { Soak: "work", Belay: "checks", A: "findings", The: "conflicts", Review: "review" };

note({ kind: "started" });
serve((text, { say }) => {
  const heard = read(log).split("\n").slice(0, -1).map(JSON.parse);
  const id = /Soak (t\d+)/.exec(text)?.[1] ?? heard.find((each) => each.cwd === cwd && each.id).id;
  const task = JSON.parse(read(join(folder, "tasks.json"))).find((each) => each.id === id);
  const kind = KINDS[text.split(" ")[0]];
  const earlier = heard.filter((each) => each.id === id);
  const outcome = outcomeOf(task, kind, earlier);
  // On another base the same words are a new request, and so is a review of other work.
  const base = kind === "conflicts" || kind === "review" ? git("rev-parse", "HEAD") : "";
  const subject = kind === "review" ? read(`work/${id}`) : "";
  const prompt = createHash("sha256").update(`${text}${base}${subject}`).digest("hex").slice(0, 12);
  note({ id, kind, prompt, outcome, lacks: task.after.filter((parent) => !existsSync(`work/${parent}`)) });
  if (outcome === "refused") throw new Error("You've hit your usage limit.");
  if (kind === "review") return say(REVIEWS[outcome]);
  if (outcome !== "idle") appendFileSync(`work/${id}`, `${kind}\n`);
  if (outcome === "crashed") process.exit(1);
  if (outcome === "worked") (kind === "work" ? begin : mend)(task, kind);
  return say("Done.");
});

const REVIEWS = {
  passed: JSON.stringify({ verdict: "passed", summary: "Fine.", findings: [] }),
  objected: JSON.stringify({
    verdict: "needs-changes",
    summary: "No.",
    findings: [{ severity: "major", title: "Rude", explanation: randomUUID() }],
  }),
  mumbled: "Hmm.",
};

function outcomeOf({ id, part }, kind, earlier) {
  const isFirst = !earlier.some((each) => each.kind === kind);
  if (part === "limited" && isFirst) return "refused";
  if (kind === "review")
    return part === "mumbles" ? "mumbled" : /rude/.test(read(`work/${id}`)) ? "objected" : "passed";
  if (part === "replaced" && runtime === "first") return "refused";
  if (part === "crashes" && isFirst) return "crashed";
  return part === "empty" || (part === "idle" && kind !== "work") ? "idle" : "worked";
}

const sharedFile = (nth) => `shared/${Math.floor(nth / 3)}`;
const clashFile = (nth) => `clash/${Math.floor(nth / 2)}.${nth % 2}`;

function begin({ id, part, nth }) {
  if (part === "conflicts") appendFileSync(sharedFile(nth), `${id}\n`);
  if (part === "clashes") writeFileSync(clashFile(nth), id);
  if (part === "rude") appendFileSync(`work/${id}`, "rude\n");
  if (part === "weakens") writeFileSync("test/sums.test.js", 'it("adds", () => {});\n');
  if (["careless", "stubborn", "idle"].includes(part)) writeFileSync(`broken/${id}`, id);
}

function mend({ id, part, nth }, kind) {
  if (kind === "conflicts") {
    writeFileSync(sharedFile(nth), read(sharedFile(nth)).replace(/^[<=>|]{7}.*\n/gm, ""));
    git("add", sharedFile(nth));
  }
  if (kind === "findings") writeFileSync(`work/${id}`, read(`work/${id}`).replace("rude", "kind"));
  if (kind === "checks" && part !== "stubborn")
    rmSync(part === "clashes" ? clashFile(nth) : `broken/${id}`, { force: true });
}
