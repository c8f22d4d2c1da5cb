import { createWorld } from "../../support/world.ts";

export const SEES = { loadSession: true, promptCapabilities: { image: true } };

/** A world whose fake agent has `agent.inspect` and `agent.act`, which return a result's text or its picture. */
export function createDesigner(script: object, setting?: Parameters<typeof createWorld>[1], create = createWorld) {
  const start = (agent) => {
    agent.inspect = async (operation, more) => {
      agent.client ??= await agent.connect();
      const { content } = await agent.client.callTool({ name: "inspect_design", arguments: { operation, ...more } });
      agent.seen = content[0].text?.includes("Elements:") ? content[0].text : agent.seen;
      return content[0].text ?? Buffer.from(content[0].data, "base64");
    };
    /** On the element whose line in the newest snapshot starts with `element`. */
    agent.act = (action, element, more) => {
      const line = element && agent.seen.split("\n").find((each) => each.includes(`- ${element}`));
      return agent.inspect("act", { action, ref: line && /ref=(\w+)/.exec(line)[1], ...more });
    };
  };
  return create({ capabilities: SEES, start, ...script }, setting);
}

/** Writes its prompt as the page, and opens it. */
export const writesPrompt = async (agent, prompt) => {
  agent.write("index.html", prompt);
  agent.log({ result: await agent.inspect("open_candidate") });
};
