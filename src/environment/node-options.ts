// NODE_OPTIONS is meant for the project's Node. It may load a file by a relative path, wait for a debugger, or have a
// flag that another version refuses, so programs that only happen to run on Node get a part of it.

/** These load no code, and every Node from 18 on takes them. */
const HARMLESS =
  /^--(max[-_](old|semi)[-_]space[-_]size=\d+|(max-http-header-size|stack-trace-limit|dns-result-order)=\w+|use-(openssl|bundled)-ca|openssl-legacy-provider|(no|trace)-(warnings|deprecation)|enable-source-maps|experimental-vm-modules)$/;
const SET_ASIDE = "BELAY_NODE_OPTIONS";

export function harmlessNodeOptions(options: string, also: string[] = []): string {
  return options
    .split(/\s+/)
    .filter((word) => HARMLESS.test(word) || also.includes(word))
    .join(" ");
}

/** The environment for a supervisor, which calls `restoreNodeOptions` once it has started. */
export function setNodeOptionsAside(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { NODE_OPTIONS } = env;
  if (!NODE_OPTIONS) return env;
  const trust = process.allowedNodeEnvironmentFlags.has("--use-system-ca") ? ["--use-system-ca"] : [];
  return { ...env, NODE_OPTIONS: harmlessNodeOptions(NODE_OPTIONS, trust), [SET_ASIDE]: NODE_OPTIONS };
}

export function restoreNodeOptions(): void {
  if (process.env[SET_ASIDE]) process.env.NODE_OPTIONS = process.env[SET_ASIDE];
  delete process.env[SET_ASIDE];
}
