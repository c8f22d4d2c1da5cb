import * as z from "zod";
import { anyObject, listOf, maybe, text } from "../wire.ts";

const method = z.object({
  id: z.string(),
  name: z.string().catch(""),
  type: text,
  vars: listOf(z.object({ name: z.string(), optional: maybe(z.boolean()) })).catch([]),
  _meta: anyObject.catch({}),
});
const offer = z.object({
  authMethods: listOf(method).catch([]),
  agentCapabilities: z.object({ auth: anyObject.catch({}) }).catch({ auth: {} }),
});

const BY_KEY = /(?<![a-z])(api.?key|key|env|environment)(?![a-z])/i;
const BY_PERSON = /oauth|browser|device|terminal|interactive|sso|enter|paste/i;
const KEY_VARIABLE = /(KEY|TOKEN)$/;

/** What an agent prints when it starts a login for a terminal, in place of the protocol. */
export const LOGIN_PROMPT = /URL to authori[sz]e|enter the authori[sz]ation code|authentication page in your browser/i;

/** The parameters of `authenticate`. */
export interface Authentication {
  methodId: string;
  _meta?: Record<string, unknown>;
}

export interface SignInOffer {
  hasStatus: boolean;
  methodIds: string[];
  /** The way to sign in that needs no person and that the agent is not expected to remember, if there is one. */
  unattended: Authentication | undefined;
}

/** Reads the reply to `initialize`. `env` is what the agent was started with. */
export function readSignInOffer(reply: unknown, env: Record<string, string>): SignInOffer {
  const { authMethods, agentCapabilities } = offer.parse(reply);
  const { status, logout } = agentCapabilities.auth;
  // An agent that can log out keeps what it is given, and so do those known to mark a method with `api-key`: Codex's
  // adapter writes the key to its `auth.json`, and Gemini CLI saves the choice and deletes the user's Google login.
  const remembers = Boolean(logout) || authMethods.some(({ _meta }) => "api-key" in _meta);
  const chosen = remembers ? undefined : authMethods.find((each) => readsGivenKey(each, env));
  return {
    hasStatus: Boolean(status),
    methodIds: authMethods.map(({ id }) => id),
    unattended: chosen && { methodId: chosen.id },
  };
}

/** ACP does not say whether a method needs a person, so only one that is plainly for a key counts. */
function readsGivenKey({ id, name, type, vars, _meta }: z.infer<typeof method>, env: Record<string, string>): boolean {
  if (type === "env_var" && vars.length > 0) return vars.every((each) => each.optional || env[each.name]);
  const isPlain = [undefined, "agent", "env_var"].includes(type) && Object.keys(_meta).length === 0;
  const hasKey = Object.entries(env).some(([variable, value]) => KEY_VARIABLE.test(variable) && value);
  return isPlain && hasKey && BY_KEY.test(`${id} ${name}`) && !BY_PERSON.test(`${id} ${name}`);
}
