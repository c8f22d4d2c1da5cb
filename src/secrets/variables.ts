const SENSITIVE_NAME =
  /((^|_)((API)?KEY|PASS|AUTH|COOKIE|PAT|DSN)|TOKEN|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIALS?|_PWD)(_|\d|$)/i;
// A path, switch, count or bare address is no secret, whatever its variable is called.
const PLAIN_VALUE = /^([~/].*|\d{1,8}|true|false|\w+:\/\/[^@?]*)$/i;
const OPAQUE_VALUE = /^(?=.*\d)(?=.*[a-z])\S{20,}$/i;

export interface Sensitivity {
  /** Sensitive by an environment contract. */
  sensitive: string[];
  /** Passed on at the user's wish. These count when their value looks like a token. */
  listed: string[];
}

/** The values to redact. Variables that are not passed on count too, since an agent may find their values in files. */
export function secretValues(env: NodeJS.ProcessEnv, { sensitive, listed }: Sensitivity): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    const suspect = sensitive.includes(name) || SENSITIVE_NAME.test(name);
    const opaque = listed.includes(name) && OPAQUE_VALUE.test(value);
    // A key may start with a slash, but a path never looks like forty characters of Base64.
    const plain = PLAIN_VALUE.test(value) && !(suspect && /^\/[A-Za-z0-9+/]{39}$/.test(value));
    return (suspect || opaque) && !plain ? [value.trim()] : [];
  });
}

const CREDENTIAL_FILE =
  /^(\.env(\.(?!example$|sample$).*)?|\.npmrc|\.netrc|\.git-credentials|credentials(\.json)?|id_(rsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx))$/i;

export function isCredentialFile(name: string): boolean {
  return CREDENTIAL_FILE.test(name);
}

/** Not an example of one. */
export function isEnvFile(path: string): boolean {
  return /(^|\/)\.env(\.(?!example$|sample$|template$)[^/]*)?$/.test(path);
}
