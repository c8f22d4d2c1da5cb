import { type Separated, separateAddresses, separateOptions } from "../secrets/embedded.ts";
import { MASK, Redactor } from "../secrets/redactor.ts";
import { secretValues } from "../secrets/variables.ts";
import { mirrorEndpoints } from "./reach.ts";
import { PRIVATE_KINDS, type Variable, variablesIn } from "./table.ts";

/** A shorter secret, such as "postgres", may be part of an honest path. */
const MIN_UNMISTAKABLE = 16;

/** The credentials that the variables of toolchains and mirrors hold, for redaction. */
export function embeddedSecrets(env: NodeJS.ProcessEnv): string[] {
  return variablesIn(env, ["options", "mirror"]).flatMap((variable) => separate(variable).secrets);
}

/** Texts that give one of those credentials away, and that no honest file holds. */
export function credentialTraces(env: NodeJS.ProcessEnv): string[] {
  const hosts = mirrorEndpoints(env).map((endpoint) => endpoint.replace(/:\d+$/, ""));
  return embeddedSecrets(env)
    .filter((secret) => /^.+$/.test(secret))
    .flatMap((secret) => (secret.length >= MIN_UNMISTAKABLE ? secret : hosts.map((host) => `${secret}@${host}`)));
}

/** Nothing for a variable that is only a credential. */
export function withoutCredentials(variable: Variable, env: NodeJS.ProcessEnv): Variable | undefined {
  if (!PRIVATE_KINDS.includes(variable.kind)) return variable;
  if (variable.kind === "credential") return undefined;
  // A token can also be in a place that gives no sign of it, such as a mirror's path.
  const known = secretValues(env, { sensitive: [], listed: [] }).filter(({ length }) => length >= MIN_UNMISTAKABLE);
  return { ...variable, value: new Redactor(known).text(separate(variable).rest).replaceAll(MASK, "") };
}

function separate({ kind, value }: Variable): Separated {
  return kind === "options" ? separateOptions(value) : separateAddresses(value);
}
