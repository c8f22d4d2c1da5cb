// What Belay and the first program in a sandbox say to each other.

export interface Brief {
  writable: string[];
  readOnly: string[];
  /** `identity` is the real file's device and inode. */
  hidden: { path: string; identity: string }[];
  /** Each must succeed. */
  commands: string[][];
  env: Record<string, string>;
  /** Stay after the probe, to connect Belay to a server that the confined program starts. */
  stay: boolean;
  /** `closed` is a port on which Belay listens outside. */
  network: { listen: number[]; proxy: number; closed: number } | null;
}

export type ToInside = { type: "probe"; brief: Brief } | { type: "dial"; id: number; port: number };

export type FromInside =
  /** Comes with the listening socket. */
  | { type: "listening"; port: number }
  | { type: "probed"; faults: string[] }
  /** Comes with the connection, if there is one. */
  | { type: "dialled"; id: number };
