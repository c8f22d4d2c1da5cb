// Credentials inside a value that is otherwise no secret: a mirror's address, or a tool's options.

import { unescape as decoded } from "node:querystring";

/** The second form is a password with a slash that nobody escaped, which a port and a path are told from. */
const USER_INFO =
  /(?<!ssh):\/\/([^\s/]*|[^\s/:@[]+:(?!\d+[/?#,|;]|\/\/)[^\s@]*(?:@[^\s/]*)?)@|(?<=ssh):\/\/([^\s/:]*:[^\s/]*)@/g;
const QUERY = /(?<=:\/\/[^\s?]*)\?([^\s,|"'#]*)/g;
const SECRET_PARAMETER = /^[^=]*(token|key|secret|pass(word|wd)?|auth|sig(nature)?|credentials?)=(?<value>.*)/i;
/** Conda's way to carry a token. */
const TOKEN_PATH = /(?<=:\/\/[^\s/]*)\/t\/([\w-]{16,})(?=\/|\s|,|$)/g;

const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
const SECRET_NAME =
  "(?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|(?:api|access|secret|private|license)[._-]?key)";
const SECRET_ASSIGNMENT = new RegExp(`(?<!by)${SECRET_NAME}=(?:"([^"]*)"|'([^']*)'|(\\S+))`, "gi");
const SECRET_FLAG = new RegExp(`^-(?:[\\w.-]*[._-])?(?:${SECRET_NAME}|setcookie)$`, "i");
/** `changeit` is the published password of every Java trust store, which holds no certificate without it. */
const NO_SECRET = /^(changeit|true|false|\d{0,6})$/;

export interface Separated {
  /** The value without its credentials. */
  rest: string;
  /** What was taken out, in each form that a program might print. */
  secrets: string[];
}

/** For one address, or a list of them with any separator. */
export function separateAddresses(text: string): Separated {
  const secrets: string[] = [];
  const rest = text
    .replace(USER_INFO, (_, web: string | undefined, ssh: string) => {
      secrets.push(...secretsOfUserInfo(web ?? ssh));
      return "://";
    })
    .replace(TOKEN_PATH, (_, token: string) => {
      secrets.push(token);
      return "";
    })
    .replace(QUERY, (_, query: string) => {
      const parameters = query.split("&");
      secrets.push(...parameters.flatMap((parameter) => SECRET_PARAMETER.exec(parameter)?.groups?.value ?? []));
      const kept = parameters.filter((parameter) => !SECRET_PARAMETER.test(parameter));
      return kept.length > 0 ? `?${kept.join("&")}` : "";
    });
  return { rest, secrets: [...secrets, ...secrets.map((secret) => decoded(secret))] };
}

/** An option that sets a secret is left out whole, so that the rest still parses. */
export function separateOptions(text: string): Separated {
  const secrets: string[] = [];
  const words: string[] = text.match(WORD) ?? [];
  const takesSecret = (position: number): boolean =>
    SECRET_FLAG.test(words[position] ?? "") && /^[^-]/.test(words[position + 1] ?? "");
  const kept = words.filter((word, position) => {
    const assigned = [...word.matchAll(SECRET_ASSIGNMENT)].map(([, double, single, bare]) => double ?? single ?? bare);
    const values = takesSecret(position - 1) ? [word] : assigned;
    const found = values.map((value = "") => value.replace(/^["']|["']+$/g, "")).filter((one) => !NO_SECRET.test(one));
    secrets.push(...found);
    return found.length === 0 && !takesSecret(position) && !takesSecret(position - 1);
  });
  const addresses = separateAddresses(kept.length === words.length ? text : kept.join(" "));
  return { rest: addresses.rest, secrets: [...secrets, ...addresses.secrets] };
}

function secretsOfUserInfo(userInfo: string): string[] {
  const [user = "", ...after] = userInfo.split(":");
  const password = after.join(":");
  // Some services take the token as the user's name.
  const isToken = user.length >= (password === "" ? 16 : 20);
  const header = Buffer.from(decoded(`${user}:${password}`)).toString("base64");
  return [password, header, ...(isToken ? [user] : [])];
}
