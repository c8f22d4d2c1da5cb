import { createTracker } from "./tracker.ts";
import { createWorld } from "./world.ts";

export const TOKEN = "tracker-secret-4711";
export const TRANSPORTS = ["stdio", "http", "sse"] as const;

/** Makes each call in `data`, and notes its result. */
export const calling = {
  turn: async (agent) => {
    const client = await agent.connect();
    for (const [tool, title] of agent.data) agent.log({ result: await client.use(tool, title) });
  },
};

interface Setting {
  transport?: (typeof TRANSPORTS)[number];
  /** Added to the server's settings. */
  server?: object;
  data?: unknown;
}

/**
 * A world whose one tool server, `tracker`, holds a credential and so stands behind the gateway.
 * The variable's name does not look secret, so only the server's settings can get its value redacted.
 */
export async function withTracker(script: object, { transport = "stdio", server, data }: Setting = {}) {
  const tracker = createTracker();
  const endpoint =
    transport === "stdio"
      ? { ...tracker.stdio, env: ["TRACKER_LOGIN"] }
      : {
          url: `${await tracker.listen()}/${transport === "sse" ? "sse" : "mcp"}`,
          transport,
          headers: { Authorization: "Bearer $TRACKER_LOGIN" },
        };
  const world = createWorld(script, { data, env: { TRACKER_LOGIN: TOKEN } });
  const setServer = (more?: object) => world.configure({ toolServers: { tracker: { ...endpoint, ...more } } });
  setServer(server);
  const results = () => world.log().flatMap(({ note }) => note?.result ?? []);
  return { ...world, tracker, setServer, results };
}

export const refused = (reason: string) => `Belay refused this call: ${reason}.`;
export const unanswered = (reason: string) =>
  `No result came: ${reason}\nThe call may have taken effect, and Belay did not send it again.`;
