import type { Write } from "../cluster/protocol.ts";
import { Bell } from "../process/bell.ts";
import type { Command, RunPort } from "../runs/port.ts";
import type { RunClient } from "./board-client.ts";

/** The part of the port that the worker's own machine answers. */
type Here = Pick<RunPort, "reprobe" | "boardPorts">;

/** The port of a supervisor on a worker. Through any outage its writes arrive in order and once, and so do its commands. */
export function remotePort(client: RunClient, here: Here): RunPort {
  let count = 0;
  let written: Promise<unknown> = Promise.resolve();
  const write = async (next: Write): Promise<void> => {
    const number = ++count;
    written = written.then(() => client.call("write", { number, write: next }));
    await written;
  };
  const mailbox = new Mailbox(client);

  return {
    ...here,
    bell: mailbox.bell,
    home: null,
    append: (entries) => write({ type: "entries", entries }),
    // The board refuses what a worker may not decide.
    openRequest: (request, resolution) => write({ type: "open", request, resolution } as Write),
    closeRequest: (id, resolution) => write({ type: "close", id, resolution } as Write),
    async takeCommands(steerable) {
      const commands = mailbox.take(steerable);
      for (const command of commands) if (command.type === "steer") await write({ type: "steer", id: command.id });
      return commands;
    },
    async confirmFork() {
      await client.call("fork", {});
    },
    async reply() {
      await written;
      return (await client.call("reply", {})).text;
    },
  };
}

/** Keeps one call open for commands, so that taking them costs nothing. */
class Mailbox {
  readonly bell = new Bell();
  #commands: Command[] = [];
  #failure: { error: unknown } | undefined;

  constructor(client: RunClient) {
    this.#listen(client).catch((error: unknown) => {
      this.#failure = { error };
    });
  }

  take(steerable: boolean): Command[] {
    if (this.#failure) throw this.#failure.error;
    const stop = this.#commands.find(({ type }) => type === "stop");
    if (stop) return [stop];
    const due = this.#commands.filter(({ type }) => steerable || type !== "steer");
    this.#commands = this.#commands.filter((command) => !due.includes(command));
    return due;
  }

  async #listen(client: RunClient): Promise<void> {
    // The board forgets a resolution once it is told, but offers a steer until that is sent.
    const steers: string[] = [];
    for (let resolved: string[] = []; ; ) {
      const commands = await client.call("commands", { received: [...steers, ...resolved] });
      this.#commands.push(...commands);
      this.bell.ring();
      resolved = [];
      for (const command of commands) {
        if (command.type === "stop") return;
        (command.type === "steer" ? steers : resolved).push(command.id);
      }
    }
  }
}
