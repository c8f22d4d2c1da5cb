/** How settings files name a variable: in a value, or under a key that takes names. */
const REFERENCES = [
  /\$\{(?:env:)?([A-Za-z_]\w*)/g,
  /\{env:([A-Za-z_]\w*)\}/g,
  /\$([A-Z_][A-Z\d_]*)\b/g,
  /\b(?:env_key|bearer_token_env_var)["']?\s*=\s*["'](\w+)["']/g,
];
/** TOML writes a table inline or under a heading. */
const LISTS = [
  /\b(?:env_vars|env(?="))["']?\s*[=:]\s*\[([^\]]*)\]/g,
  /\benv_http_headers\s*=\s*\{([^}]*)\}/g,
  /\.env_http_headers\]([^[]*)/g,
];
const LISTED_NAME = /["']([A-Za-z_]\w*)["'](?!\s*=)/g;
const PLACEHOLDER = /\$?\{(?:env:)?(\w+)\}/g;

/** The variables that a runtime's settings refer to, such as a provider's key or a tool server's. */
export function variablesNamedIn(settings: string): string[] {
  const captured = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, one = ""]) => one);
  const lists = LISTS.flatMap((pattern) => captured(settings, pattern));
  return [
    ...new Set([
      ...REFERENCES.flatMap((pattern) => captured(settings, pattern)),
      ...lists.flatMap((list) => captured(list, LISTED_NAME)),
    ]),
  ];
}

/** The settings as their runtime will read them. */
export function withVariablesFilled(settings: string, env: Record<string, string>): string {
  return settings.replace(PLACEHOLDER, (written, name: string) => env[name] ?? written);
}
