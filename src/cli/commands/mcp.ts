import { defaultHome } from "../../store/home.ts";
import { Store } from "../../store/store.ts";
import { command } from "../command.ts";
import { EXIT, note } from "../output.ts";
import { commandFor } from "../words.ts";

export const mcp = command({
  summary: "Serve MCP on standard input and output, so that another agent can hand over work",
  group: "Set up",
  async action() {
    const { serveMcp } = await import("../../mcp/server.ts");
    const { MAX_MESSAGE_BYTES } = await import("../../mcp/transport.ts");
    const { serveOnStdio } = await import("../stdio-server.ts");
    const store = await Store.open(defaultHome());
    if (process.stdin.isTTY) note("This is for an MCP client to start. Ctrl-D ends it.");
    const folder = process.cwd();
    await serveOnStdio(store, MAX_MESSAGE_BYTES, (channel) => serveMcp(store, { folder, channel, commandFor }));
    return EXIT.done;
  },
});
