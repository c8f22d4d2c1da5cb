import { randomBytes } from "node:crypto";
import type { Adapter } from "../adapter.ts";
import { OpenCodeConnection } from "./connection.ts";
import { createOverlay } from "./overlay.ts";
import { Server } from "./server.ts";

export const adapter: Adapter = async (context) => {
  const password = randomBytes(24).toString("hex");
  context.host.hide(password);
  const overlay = createOverlay(context);
  return {
    // With port 0 it tries its usual one, and then any that is free. Flags beat the user's `server` settings.
    // Some of its errors say only to look in its log, so it is asked to print that.
    args: ["--hostname", "127.0.0.1", "--port", "0", "--print-logs", "--log-level", "ERROR"],
    env: { ...overlay.env, OPENCODE_SERVER_USERNAME: "opencode", OPENCODE_SERVER_PASSWORD: password },
    listens: true,
    connect(streams) {
      const server = new Server(streams, password, context);
      return new OpenCodeConnection({ ...context, server, shell: overlay.shell });
    },
  };
};
