import { readFileSync } from "node:fs";
import { join } from "node:path";
import { git, writeFiles } from "./scratch.ts";
import { createWorld } from "./world.ts";

/** Runs a prompt as a shell script. For a prompt of Belay's own, it runs the one that the test left as `on-belay`. */
export const SHELL_AGENT = {
  turn: async (agent, prompt) => {
    const own =
      /^(Review the|Turn the rough|Belay ran|A reviewer|The base has|On the pull request|Resolve issue|Split the goal)/.test(
        prompt,
      );
    const child = agent.spawn("sh", own ? [`${process.argv[2]}/on-belay`] : ["-c", prompt]);
    child.stdout.on("data", (text) => agent.say(String(text)));
    await new Promise((resolve) => child.on("close", resolve));
  },
};

export const PASS = { verdict: "passed", summary: "Fine.", findings: [] };

/** A world for what follows a run, whose user can commit. */
export function createShellWorld(setting: Parameters<typeof createWorld>[1] = {}) {
  const world = createWorld(SHELL_AGENT, setting);
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  const onBelay = (commands: string) => writeFiles(world.agentFolder, { "on-belay": commands });
  return {
    ...world,
    onBelay,
    answer: (reply: object) => onBelay(`cat <<'END'\n${JSON.stringify(reply)}\nEND`),
    sh: (commands: string, ...flags: string[]) => world.json("run", commands, ...flags),
    git: (...args: string[]) => git(world.repository, ...args),
    /** All parts of the agent's latest prompt. */
    lastPrompt: () =>
      world
        .received("session/prompt")
        .at(-1)
        .params.prompt.map(({ text }) => text)
        .join("\n"),
    /** The exit code and the error's code. */
    async refusal(...args: string[]) {
      const { code, json } = await world.belay(...args, "--json");
      return [code, json.error?.code];
    },
  };
}

export const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
