import { readHomeSettings } from "../../config/home-settings.ts";
import { commitTree, git } from "../../git/git.ts";
import { handOver } from "../../git/objects.ts";
import type { DesignPayloads } from "../../model/design.ts";
import { homeOf } from "../../runs/port.ts";
import { only } from "../../runs/steps.ts";
import type { Ending, Supervised } from "../../runs/supervise.ts";
import { DesignBrowser } from "./browser.ts";
import { findChromium } from "./chromium.ts";
import { Inspector } from "./inspector.ts";
import { ChromiumLauncher } from "./launch.ts";
import { describeSkills, skillsFolder } from "./skills.ts";

const BRIEF = [
  "You are designing a web page, which the user sees on a canvas beside this chat. It is index.html in your working directory, with any other static files beside it.",
  "It has no network, no build step and no server, so use relative paths, system fonts, and pictures that you draw yourself.",
  "You see the page only through the tool inspect_design of the server belay-design. Start no server or browser of your own.",
  "The user gets your work only if your last open_candidate came after your last edit. If nothing needs to change, change nothing and say so.",
  "Before you design, read those of these guides that apply:",
];

export async function designTurn(run: Supervised): Promise<Ending> {
  const { assignment, journal, worktree, turn } = run;
  const chromium = new ChromiumLauncher(run);
  let inspector: Inspector | undefined;
  const ending = await only(run, async () => {
    const executable = findChromium(readHomeSettings(assignment.home), assignment.turn?.agentFolders);
    inspector = new Inspector(run, new DesignBrowser(() => chromium.launch(executable)));
    return turn?.run({
      tools: [inspector],
      readable: [skillsFolder()],
      notes: [...BRIEF, ...describeSkills()],
      seesImages: true,
    });
  });
  chromium.close();
  const revisions = homeOf(run).revisions();
  const judged = judge(ending, inspector?.candidate, revisions.at(-1)?.tree);
  if (judged.outcome === "ready" && ending.tree) {
    // A tag keeps the revision in the design's repository after the design is removed.
    const tag = `revision-${revisions.length + 1}`;
    const commit = await commitTree(worktree, ending.tree, worktree.base, tag);
    await handOver(worktree, [commit]);
    await git(worktree.repository, ["update-ref", `refs/tags/${tag}`, commit]);
  }
  journal.add({ kind: "design.judged", payload: { ...judged, tree: ending.tree } });
  await journal.flush();
  return ending;
}

/** `current` is the tree of the newest revision. */
function judge(
  { outcome, tree }: Ending,
  candidate: string | undefined,
  current: string | undefined,
): Omit<DesignPayloads["design.judged"], "tree"> {
  const reason = outcome.error?.message ?? null;
  if (outcome.state !== "completed")
    return { outcome: outcome.state === "interrupted" ? "cancelled" : "failed", reason };
  if (tree === current) return { outcome: "no-change", reason: null };
  if (tree === candidate) return { outcome: "ready", reason: null };
  return {
    outcome: "needs-attention",
    reason: candidate
      ? "The agent changed the files after it last looked at them in the browser."
      : "The agent did not open its work in the browser.",
  };
}
