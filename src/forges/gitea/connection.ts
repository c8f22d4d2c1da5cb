import type * as z from "zod";
import { fetchOutside } from "../../sandbox/outgoing.ts";
import { Api, type Call, type Reply, signedOut, unreachable } from "../api.ts";
import type { Host, Reference } from "../forge.ts";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 307, 308];
/** The server lowers it to its own maximum. */
const PAGE_SIZE = "limit=50";

/** Keeps the slashes. */
export const encodePath = (path: string): string => path.split("/").map(encodeURIComponent).join("/");
export const repoPath = (project: string): string => `/repos/${encodePath(project)}`;
export const pullPath = ({ project, number }: Reference): string => `${repoPath(project)}/pulls/${number}`;
export const issuePath = ({ project, number }: Reference): string => `${repoPath(project)}/issues/${number}`;

/** One server, as the user. There is no default variable, so a token goes only to the host that the settings name it for. */
export class Connection {
  readonly api: Api;
  readonly url: string;
  readonly signal: AbortSignal;
  readonly #name: string;
  readonly #signIn: string;
  readonly #token: string | undefined;

  constructor({ url, token }: Host, signal: AbortSignal) {
    const { host } = new URL(url);
    this.url = url;
    this.signal = signal;
    this.#name = `Gitea at ${host}`;
    this.#token = token && process.env[token]?.trim();
    this.#signIn = token
      ? `set ${token} to an access token from ${url}/user/settings/applications`
      : `set \`forges.${host}.token\` in Belay's config.yaml to the name of a variable that holds an access token`;
    // The error for an invalid header would quote the token.
    if (this.#token && /[^!-~]/.test(this.#token)) this.#token = undefined;
    const send = (call: Call): Promise<Reply> => this.send(call);
    this.api = new Api({ name: this.#name, signIn: this.#signIn, pageSize: PAGE_SIZE, send }, signal);
  }

  get hasToken(): boolean {
    return Boolean(this.#token);
  }

  async send(call: Call): Promise<Reply> {
    const reply = await this.#follow(call);
    if (!this.#token && (await this.#needsSignIn(call, reply))) throw signedOut(this.#name, this.#signIn);
    return reply;
  }

  /** For the lists that have pages but no Link header. A short page is not the last, because hidden items are left out of it. */
  async listUnlinked<T>(path: string, schema: z.ZodType<T[]>, key: keyof T): Promise<T[]> {
    const items = new Map<unknown, T>();
    for (let page = 1; ; page++) {
      const before = items.size;
      for (const item of await this.api.get(`${path}?${PAGE_SIZE}&page=${page}`, schema)) items.set(item[key], item);
      if (items.size === before) return [...items.values()];
    }
  }

  /** A plain text from outside the API, where tokens are not accepted. Null unless it is public. */
  async download(path: string): Promise<string | null> {
    const { status, headers, text } = await this.#fetch(new URL(`${this.url}${path}`), {});
    return status === 200 && headers.get("content-type")?.startsWith("text/plain") ? text : null;
  }

  /** To a visitor, a private project looks like one that is not there. */
  async #needsSignIn({ path }: Call, { status }: Reply): Promise<boolean> {
    if (status !== 404) return status === 403;
    const project = /^\/repos\/[^/]+\/[^/?]+/.exec(path)?.[0];
    if (!project) return false;
    return project === path || (await this.#follow({ method: "GET", path: project })).status === 404;
  }

  /** A renamed project redirects every method to its new path. */
  async #follow({ method, path, body }: Call): Promise<Reply> {
    const headers = {
      accept: "application/json",
      "content-type": "application/json",
      ...(this.#token && { authorization: `token ${this.#token}` }),
    };
    let address = new URL(`${this.url}/api/v1${path}`);
    for (let count = 0; count <= MAX_REDIRECTS; count++) {
      const reply = await this.#fetch(address, {
        method,
        headers,
        body: body === undefined ? null : JSON.stringify(body),
      });
      const location = reply.headers.get("location");
      if (!location || !REDIRECTS.includes(reply.status) || !URL.canParse(location, address.href)) return reply;
      const next = new URL(location, address);
      if (next.origin !== address.origin) {
        const hint = "if it has moved, change its address in your remote and in Belay's config.yaml.";
        throw this.api.refusal(`it redirects to ${next.origin}, where Belay does not send your token`, hint);
      }
      address = next;
    }
    throw unreachable(this.#name, "it redirects in a circle");
  }

  async #fetch(address: URL, init: RequestInit): Promise<Reply> {
    try {
      const response = await fetchOutside(address, { ...init, redirect: "manual", signal: this.signal });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      const cause = error instanceof Error && error.cause instanceof Error && error.cause.message;
      throw unreachable(this.#name, this.signal.aborted ? "it took too long" : cause || "no reply came");
    }
  }
}
