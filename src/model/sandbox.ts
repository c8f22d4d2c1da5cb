export const NETWORK_MODES = ["public", "allowlist", "host"] as const;
export type NetworkMode = (typeof NETWORK_MODES)[number];

/** What a sandbox is for. */
export type Role = "agent" | "setup" | "check" | "hooks" | "preview" | "browser";

/** Of the rules that cover a path, the deepest decides, and then the later one. With none, it is hidden. */
export interface PathRule {
  path: string;
  access:
    | "read"
    | "write"
    | "hide"
    /** Read-only inside something writable. It never makes a hidden path readable. */
    | "guard"
    /** A file that starts as the real one, and whose changes are dropped. */
    | "copy"
    /** A folder that starts empty, and whose content is dropped. */
    | "fresh"
    /** A settings file, read-only and without its credentials. */
    | "scrub"
    /** A settings file, read-only and without the proxy that it names. The sandbox's proxy goes through that one. */
    | "reroute";
  /** What stands in for it, while a sandbox runs, if it is missing. The runtime must take an empty one for none. */
  placeholder?: "file" | "folder";
  /** Even an empty one would change what the runtime does, so if it is missing it is kept so. */
  keepMissing?: boolean;
}

/** What one runtime needs in order to work. Each host is `host` or `host:port`, and may start with `*.`. */
export interface RuntimeNeeds {
  paths: PathRule[];
  /** Model endpoints that the user configured. */
  endpoints: string[];
  /** Its maker's services. */
  ownHosts: string[];
  /** What it calls by itself and can do without. An allowlist refuses these without asking. */
  backgroundHosts: string[];
  /** It keeps its sign-in in the macOS Keychain. */
  keychain: boolean;
  /** The domains of macOS preferences that it reads. */
  preferences?: string[];
  /** Programs that the user's settings have it start, such as its tool servers. */
  programs?: string[];
}

/** Everything that a confined program may reach, on any platform. */
export interface SandboxPolicy extends RuntimeNeeds {
  network: NetworkMode;
  allowHosts: string[];
  /** False closes the usual registries and source downloads too. */
  downloads?: boolean;
}

/** What a probe found to be true inside a sandbox. */
export interface Attestation {
  mechanism: "bubblewrap" | "seatbelt";
  proofs: string[];
  /** Folders can be stacked copy-on-write here. Without that they are copied. */
  overlays?: boolean;
}

export interface SandboxSettings {
  network: NetworkMode;
  readPaths: string[];
  writePaths: string[];
  /** The state of every runtime. An agent's own needs open its part again. */
  statePaths: string[];
  /** The private keys that Belay's own settings name, if any. They may be in a folder that is shown, such as /etc. */
  keyFiles?: string[];
  /** From the trial that was made before the task was. */
  attestation: Attestation;
}

/** Something that the sandbox stopped, or seems to have. */
export interface Blocked {
  what: string;
  /** Which setting allows it, worded to follow "hint:". */
  hint: string;
  /** Set if it is the user's variables that a failed command did not get, which happens without a sandbox too. */
  variables?: string[];
  /** Set if it is ignored files that a failed check did not get. */
  files?: string[];
}

export function describeBlocked({ what, variables, files }: Blocked): string {
  return variables || files ? `Belay held back ${what}` : `The sandbox blocked ${what}`;
}

/** The `host:port` of an HTTP address, or nothing if it is no address. */
export function endpointOf(url: string): string[] {
  if (!URL.canParse(url)) return [];
  const { hostname, port, protocol } = new URL(url);
  return [`${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
}

/** Any other Host header is a site whose name was pointed at this machine. Any port will do, for SSH tunnels. */
export function isOwnHost(host = ""): boolean {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host);
}

/** A program that shares the machine's network can reach services that act for the user. */
export function isConfined(sandbox: { network: NetworkMode } | null): boolean {
  return sandbox !== null && sandbox.network !== "host";
}
