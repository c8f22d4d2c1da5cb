import { stripVTControlCharacters as plain } from "node:util";
import type { Wording } from "../../acp/context.ts";
import { safeLine } from "../../model/wording.ts";
import { Client } from "../../operations/client.ts";
import { agent, newTask } from "../../operations/fields.ts";
import { defaultHome } from "../../store/home.ts";
import { Store } from "../../store/store.ts";
import { command } from "../command.ts";
import { EXIT } from "../output.ts";
import { wordHint } from "../words.ts";

const { approvals, sandbox, checks, fix, plan } = newTask;

export const acp = command({
  summary: "Be an editor's agent, over the Agent Client Protocol on standard input and output",
  group: "Start work",
  more: "The flags apply to each new task. Closing the editor never ends a run.",
  own: { ...agent("the agent to use, unless the editor chooses another"), approvals, sandbox, checks, fix, plan },
  async action(_, { json: _json, ...defaults }) {
    const { Connection, MAX_MESSAGE_BYTES } = await import("../../acp/connection.ts");
    const { AcpServer } = await import("../../acp/server.ts");
    const { serveOnStdio } = await import("../stdio-server.ts");
    const belay = new Client(await Store.open(defaultHome()), { kind: "person", name: "acp" });
    const wording = await loadWording();
    await serveOnStdio(belay.store, MAX_MESSAGE_BYTES, (channel) => {
      const connection = new Connection(channel);
      return connection.serve(new AcpServer(connection, { belay, defaults, wording }));
    });
    return EXIT.done;
  },
});

async function loadWording(): Promise<Wording> {
  const { renderHowToDecide } = await import("../render/request.ts");
  const { renderSummary } = await import("../render/summary.ts");
  return {
    summary: (task) => plain(renderSummary(task, { worktree: safeLine(task.worktree ?? "") })),
    hint: wordHint,
    howToDecide: renderHowToDecide,
  };
}
