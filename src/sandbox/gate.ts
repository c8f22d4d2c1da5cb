import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import type { SandboxPolicy } from "../model/sandbox.ts";
import { USUAL_HOSTS } from "../model/usual-hosts.ts";
import { formatTarget, isListed, isLocal, type Target } from "./hosts.ts";

/** A program that tries host after host must not fill the journal or the inbox. */
const MAX_HOSTS = 1000;
const MAX_PENDING = 20;

const BOARD_REFUSAL = "it is Belay's board";

export function hintFor(refusal: string): string {
  return refusal === BOARD_REFUSAL ? "no setting allows that." : "`sandbox.allowHosts` allows it.";
}

export interface GateOptions {
  /** Puts a connection to the broker. `objection` says why no preset may allow it. Undefined if nobody decided. */
  ask(host: string, objection: string): Promise<boolean | undefined>;
  /** Called once for each host and outcome. */
  report(host: string, refusal: string | null, background: boolean): void;
  /** The local ports that nobody can allow, because a program that reached them could decide its own requests. */
  boardPorts?(): Promise<number[]>;
  /** The hosts that the user allows now, which may be more than when the run began. */
  allowedSince?(): string[];
  resolve?(name: string): Promise<string[]>;
}

export type Ruling = { refusal: string } | { refusal: null; addresses: string[] };

/** Decides where a run's programs may connect. A person's answer stands for the rest of the run. */
export class Gate {
  readonly #options: GateOptions;
  readonly #answers = new Map<string, Promise<boolean | undefined>>();
  readonly #reported = new Set<string>();
  #pending = 0;

  constructor(options: GateOptions) {
    this.#options = options;
  }

  /** The addresses are the ones that were judged, so only they may be dialled. None means that it did not resolve. */
  async admit(target: Target, policy: SandboxPolicy): Promise<Ruling> {
    const host = formatTarget(target);
    const full = this.#reported.size >= MAX_HOSTS && !this.#reported.has(`${host} null`);
    if (full) return { refusal: `this run has reached the limit of ${MAX_HOSTS} hosts` };
    const verdict = await this.#judge(target, policy);
    const key = `${host} ${verdict.refusal}`;
    if (!this.#reported.has(key)) this.#options.report(host, verdict.refusal, isListed(policy.backgroundHosts, target));
    this.#reported.add(key);
    return verdict;
  }

  async isBoard(port: number): Promise<boolean> {
    return (await this.#options.boardPorts?.())?.includes(port) ?? false;
  }

  async #judge(target: Target, policy: SandboxPolicy): Promise<Ruling> {
    const { resolve = resolveName } = this.#options;
    const isClosed = policy.downloads === false;
    const planned = [...policy.allowHosts, ...policy.endpoints];
    const isUsual = isListed([...policy.ownHosts, ...(isClosed ? [] : USUAL_HOSTS)], target);
    const isKnown = isClosed || isUsual || isListed(planned, target);
    const allowed = isKnown ? planned : [...planned, ...(this.#options.allowedSince?.() ?? [])];
    const listed = isListed(allowed, target);
    // Before the lookup, because a name that is looked up has already left the machine.
    if (policy.network === "allowlist" && !listed && !isUsual && !isLocal(target.name)) {
      const refusal = "it is not on the allowlist";
      if (isListed(policy.backgroundHosts, target) || !(await this.#ask(target, refusal))) return { refusal };
    }
    // A name that does not resolve has no address, and is refused below.
    const addresses = await resolve(target.name).catch(() => []);
    const near = [target.name, ...addresses].filter((name) => isLocal(name) || isOwnAddress(name));
    if (near.length > 0 && (await this.isBoard(target.port))) return { refusal: BOARD_REFUSAL };
    const inward = near.findLast((name) => !isListed(allowed, { ...target, name }));
    if (inward && !listed) {
      const refusal = `${inward === target.name ? "it is" : `it leads to ${inward},`} a local or private address`;
      if (!(await this.#ask(target, refusal))) return { refusal };
    }
    return { refusal: null, addresses };
  }

  async #ask(target: Target, objection: string): Promise<boolean> {
    const host = formatTarget(target);
    const key = `${host} ${objection}`;
    const known = this.#answers.get(key);
    if (known || this.#pending >= MAX_PENDING) return (await known) ?? false;
    this.#pending += 1;
    const asked = this.#options.ask(host, objection).finally(() => (this.#pending -= 1));
    this.#answers.set(key, asked);
    const answer = await asked;
    if (answer === undefined) this.#answers.delete(key);
    return answer ?? false;
  }
}

async function resolveName(name: string): Promise<string[]> {
  return (await lookup(name, { all: true })).map(({ address }) => address);
}

/** A service that listens on every interface also answers at the machine's public address. */
function isOwnAddress(name: string): boolean {
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ address }) => address === name));
}
