import { secretValues } from "./variables.ts";

/** `NAME=value` of a `.env` file, or a key and its value in JSON, YAML, TOML or INI. */
const ENTRY =
  /([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s#,][^\r\n]*?)(?=[ \t]+#|[ \t,]*$))/gm;
const URL_PASSWORD = /\w:\/\/[^\s:/@]*:([^\s/@]+)@/g;
const OPAQUE = /^(?=.*\d)(?=.*[a-z])[\w+/=-]{16,}$/i;
/** A password such as "postgres" is in many an honest file. */
const WORD = /^[a-z]{1,12}$/;

/** The values in a file of the user's that look like secrets, by their names or by themselves. */
export function secretsInFile(text: string): string[] {
  const entries = [...text.matchAll(ENTRY)].flatMap(([, key = "", ...spellings]) => {
    const name = key.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_");
    const value = spellings.find((spelling) => spelling !== undefined) ?? "";
    const named = secretValues({ [name]: value }, { sensitive: [], listed: [] });
    return [...named, ...named.map((each) => each.replaceAll("\\n", "\n")), ...(isOpaque(value) ? [value] : [])];
  });
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  const whole = isOpaque(text.trim()) && !/=[^=]/.test(text.trim()) ? [text.trim()] : [];
  return [...new Set([...entries, ...passwords, ...whole])].filter(
    (value) => !WORD.test(value) && !/^\$\{?\w+\}?$/.test(value),
  );
}

/** A model's or a bucket's name has digits too, but in short parts. */
function isOpaque(value: string): boolean {
  return OPAQUE.test(value) && !value.startsWith("/") && /[a-z\d]{12}/i.test(value);
}
