const MASK = "[account]";
/** Masking a shorter name would garble ordinary text. */
const MIN_LENGTH = 4;

/** Fields that describe an account, or what it has paid for. */
const ACCOUNT_FIELD =
  /^(?:.*[/.])?(?:.*e-?mail(?:_?address)?|(?:account|user|org|organi[sz]ation|team|tenant|customer)s?(?:_?(?:id|uuid|name|info))?|workspace_?(?:id|name)|auth_?status|(?:.*_)?plan_?(?:type|name|tier)|(?:user_?|seat_?)?tier|(?:subscription|billing|quota|rate_?limit).*)$/i;
/** Within an account, the fields whose values identify it. */
const IDENTIFYING_FIELD = /e-?mail|organi[sz]ation|name$|id$/i;
/** Providers name the account in errors and logs: by its address, or by a value after one of these words. */
const SHAPES = [
  /(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}(?![\w-])/gi,
  /\borg[-_](?=\w{0,64}[\dA-Z])\w{8,64}/g,
  /(?<=(?:org|organi[sz]ation|account|team|user|project|consumer)(?:[ _-]?(?:id|uuid|number))?\W{1,5})(?:[\da-f]{8}-[\da-f-]{27}|\d{6,32})\b/gi,
  /(?<=(?:plan|subscription|account|user|org|organi[sz]ation)[_-]?(?:type|id|uuid)[\\"']{0,3}[:=][\\"' ]{0,3})[\w-]{1,64}/gi,
];

/**
 * Keeps the account out of what an agent says about itself: its errors, notices, logs and raw messages. It is not for
 * the conversation or the files, where the user's own address is ordinary text.
 */
export class AccountFilter {
  readonly #names = new Set<string>();

  /** Takes an agent's own description of its accounts, in whatever form. */
  learn(account: unknown, field = ""): void {
    if (typeof account === "object" && account !== null)
      for (const [key, value] of Object.entries(account)) this.learn(value, key);
    else if (typeof account === "string" && account.length >= MIN_LENGTH && IDENTIFYING_FIELD.test(field))
      this.#names.add(account);
  }

  /** Secrets must be redacted first: one that is masked in part is no longer recognised. */
  text(text: string): string {
    // The longest first, because an organisation's name often holds its owner's address.
    const names = [...this.#names].sort((a, b) => b.length - a.length);
    const masked = [...names, ...SHAPES].reduce<string>((rest, detail) => rest.replaceAll(detail, MASK), text);
    return masked.toWellFormed();
  }

  data<T>(value: T): T {
    return this.#walk(value) as T;
  }

  #walk(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.#walk(item));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), isAccountField(key, item) ? MASK : this.#walk(item)]),
    );
  }
}

export function isAccountField(key: string, value: unknown): boolean {
  // An agent's plan of work has `entries` or `content`. A subscription's has neither.
  if (key === "plan") return !/"(entries|content)":/.test(JSON.stringify(value) ?? "");
  // A flag or an empty object only advertises a capability.
  return (
    key.length < 100 && ACCOUNT_FIELD.test(key) && !/^(true|false|null|\{\})$/.test(JSON.stringify(value) ?? "null")
  );
}
