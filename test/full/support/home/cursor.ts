import { json, type Setup } from "./setup.ts";

export const cursor: Setup = {
  signIns: { "API key": () => ({ env: { CURSOR_API_KEY: "made-up-cursor-key" } }) },
  files: ({ modelUrl }) => ({ ".cursor/fixture.json": json({ modelUrl }) }),
};
