/** The ways in which settings name a variable. Each pattern captures a name, or a list of names in quotes. */
const FORMS = {
  dollar: [/\$\{(?:env:)?([A-Za-z_]\w*)/g, /\$([A-Z_][A-Z\d_]*)\b/g],
  braces: [/\{env:([A-Za-z_]\w*)\}/g, /"env"\s*:\s*(\[[^\]]*\])/g],
  envKey: [/"envKey"\s*:\s*"(\w+)"/g],
  keys: [
    /\b(?:env_key|bearer_token_env_var)["']?\s*=\s*["'](\w+)["']/g,
    /\benv_vars["']?\s*=\s*(\[[^\]]*\])/g,
    // TOML writes a table inline or under a heading.
    /\benv_http_headers\s*=\s*(\{[^}]*\})/g,
    /\.env_http_headers(\][^[]*)/g,
  ],
};
const LISTED_NAME = /^\w+$|(?<=["'])[A-Za-z_]\w*(?=["'](?!\s*=))/g;
/** These differ from one shell to the next, and only a shell with the same values may start a queued run. */
const OF_THE_SHELL = /^(_|(OLD)?PWD|SHLVL|TMUX(_PANE)?|WINDOWID|SSH_(TTY|AUTH_SOCK)|\w*TERM_SESSION_ID)$/;
const PLACEHOLDER = /\$?\{(?:env:)?(\w+)\}/g;

export type ReferenceForm = keyof typeof FORMS;

/** The variables that a runtime's settings refer to, such as a provider's key or a tool server's. */
export function variablesNamedIn(settings: string, forms: ReferenceForm[] = ["dollar", "braces", "keys"]): string[] {
  const captured = forms.flatMap((form) => FORMS[form]).flatMap((pattern) => [...settings.matchAll(pattern)]);
  const names = captured.flatMap(([, text = ""]) => text.match(LISTED_NAME) ?? []);
  return [...new Set(names)].filter((name) => !OF_THE_SHELL.test(name));
}

/** The settings as their runtime will read them. */
export function withVariablesFilled(settings: string, env: Record<string, string>): string {
  return settings.replace(PLACEHOLDER, (written, name: string) => env[name] ?? written);
}
