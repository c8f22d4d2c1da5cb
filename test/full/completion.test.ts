import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { completionCases, createCompletionWorld, HOSTILE_TITLE } from "../support/completion.ts";
import { writeFiles } from "../support/scratch.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";
import { openTerminal } from "./support/terminal.ts";

const PROMPT = "ready>";
const ZSH = ["zsh", "--no-globalrcs"];
const FISH = ["fish", "--init-command", `function fish_prompt; echo '${PROMPT} '; end`];

describe.for([
  { name: "zsh", command: ZSH, file: ".belay.zsh", zshrc: ". ~/.belay.zsh" },
  { name: "zsh, from fpath", command: ZSH, file: "f/_belay", zshrc: "fpath+=~/f; autoload -U compinit; compinit -u" },
  { name: "fish", command: FISH, file: ".config/fish/completions/belay.fish", zshrc: "" },
])("$name", ({ command, file, zshrc }) => {
  const [shell] = command;
  requirePrerequisite(whyMissing("tmux") ?? whyMissing(shell));

  async function openShell() {
    const world = await createCompletionWorld();
    writeFiles(world.user, {
      [file]: (await world.belay("completion", shell)).stdout,
      ".zshrc": `PS1='${PROMPT} '; ${zshrc}`,
      // Without this folder, fish starts a job that reads every manual page.
      ".local/share/fish/generated_completions/.keep": "",
    });
    const terminal = openTerminal(world, command, 200);
    await terminal.shows(PROMPT);
    return { world, terminal };
  }

  it("completes at a Tab", async () => {
    const { world, terminal } = await openShell();
    for (const [keys, got] of completionCases(world.id)) {
      terminal.type("-l", `belay ${keys}\r`);
      await terminal.shows(`got ${got} end\n${PROMPT}`);
    }
  });

  it("shows a title as it was written, and runs none of it", async () => {
    const { world, terminal } = await openShell();
    await world.json("run", "another task", "--backlog");
    terminal.type("-l", "belay show \t\t");
    await terminal.shows(HOSTILE_TITLE);
    expect(existsSync(join(world.repository, "ran"))).toEqual(false);
  });
});
