import type { ChildProcess } from "node:child_process";
import { Server, Socket } from "node:net";
import { ignore } from "../diagnostics/log.ts";
import { Deferred } from "../process/time.ts";
import type { Brief, FromInside, ToInside } from "./messages.ts";

/** Belay's end of the channel to the first program in a sandbox. */
export class Channel {
  readonly #child: ChildProcess;
  readonly #dialling = new Map<number, Deferred<Socket>>();
  #dials = 0;

  constructor(child: ChildProcess) {
    this.#child = child;
    child.once("disconnect", () => {
      for (const id of this.#dialling.keys()) this.#answer(id, undefined);
    });
    child.on("message", (message: FromInside | null, handle) => {
      if (message?.type === "dialled") this.#answer(message.id, handle);
    });
  }

  /** Resolves with the faults that the probe found. */
  probe(brief: Brief, onListening: (port: number, server: Server) => void): Promise<string[]> {
    return new Promise((resolve) => {
      const hear = (message: FromInside, handle: unknown): void => {
        if (message.type === "listening" && handle instanceof Server) onListening(message.port, handle);
        if (message.type !== "probed") return;
        // Once the confined program runs, it could speak in the probe's name.
        this.#child.off("message", hear);
        resolve(message.faults);
      };
      this.#child.on("message", hear);
      this.#send({ type: "probe", brief });
    });
  }

  /** A connection to a port of the sandbox's own loopback. */
  dial(port: number): Promise<Socket> {
    const id = ++this.#dials;
    const socket = new Deferred<Socket>();
    this.#dialling.set(id, socket);
    if (!this.#send({ type: "dial", id, port })) this.#answer(id, undefined);
    return socket.promise;
  }

  #answer(id: number, handle: unknown): void {
    const waiting = this.#dialling.get(id);
    this.#dialling.delete(id);
    if (handle instanceof Socket) waiting?.resolve(handle);
    else waiting?.reject(new Error("Nothing in the sandbox answers on that port"));
  }

  #send(message: ToInside): boolean {
    if (this.#child.connected) this.#child.send(message, ignore("the sandbox has ended"));
    return this.#child.connected;
  }
}
