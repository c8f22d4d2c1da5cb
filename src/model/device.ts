import type { Actor } from "./actor.ts";

export const CODE_MINUTES = 5;
export const HOW_TO_PAIR = `Scan it within ${CODE_MINUTES} minutes. It works once, for whoever opens it first.`;
/** The header in which a browser that pairs again names the token that it gives up. */
export const EARLIER_TOKEN = "belay-earlier-token";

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
