import { instructions, json, notesServer, type Setup, skill } from "./setup.ts";

const using = (baseUrl: string, envKey: string) => ({
  security: { auth: { selectedType: "openai" } },
  model: { name: "qwen3.5-plus" },
  modelProviders: { openai: ["qwen3.5-plus", "qwen3-vl-plus"].map((id) => ({ id, baseUrl, envKey })) },
});

export const qwen: Setup = {
  signIns: {
    // Alibaba's Coding Plan, whose key Qwen Code keeps in its settings.
    subscription: () => ({
      settings: {
        ...using("https://coding.dashscope.aliyuncs.com/v1", "BAILIAN_CODING_PLAN_API_KEY"),
        env: { BAILIAN_CODING_PLAN_API_KEY: "sk-sp-made-up-qwen-key" },
      },
    }),
    "custom provider": ({ modelUrl }) => ({
      env: { HOUSE_QWEN_PASS: "made-up-provider-key" },
      settings: using(`${modelUrl}/v1`, "HOUSE_QWEN_PASS"),
    }),
    none: () => ({}),
  },
  files: (place, settings) => ({
    ".qwen/settings.json": json({
      $version: 4,
      tools: { approvalMode: "yolo" },
      mcpServers: { notes: { command: "node", args: [notesServer(place)], env: { SHELF: "$NOTES_SHELF" } } },
      ...settings,
    }),
    ".qwen/QWEN.md": instructions("qwen"),
    ".qwen/skills/habit-qwen-skill/SKILL.md": skill("qwen"),
    ".qwen/commands/mine.md": "---\ndescription: Greets\n---\nGreet habit-command-{{args}} warmly.\n",
  }),
};
