import type { Actor } from "./actor.ts";

/** A browser that was paired, and has a token of its own. */
export interface Device {
  id: string;
  name: string;
  readOnly: boolean;
  pairedAt: string;
  /** Its last request, to the minute. */
  seenAt: string;
}

export interface Devices {
  /** Where they reach the board. Null if that is off. */
  url: string | null;
  devices: Device[];
}

export interface Pairing {
  /** With the code in its fragment, which a browser sends to no server. */
  url: string;
  expiresAt: string;
  /** A running board listens for devices. */
  isServed: boolean;
}

/** Who a page acts as. */
export interface Access {
  actor: Actor;
  isReadOnly: boolean;
}
