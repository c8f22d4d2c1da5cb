import { BelayError } from "../../model/error.ts";
import type { LaunchContext } from "../adapter.ts";
import { readSettingsText } from "../footprint.ts";
import type { UserConfig } from "./config.ts";

/** Why Codex could not take a turn, where that is something other than that nobody has signed in. */
export function findSignInFault(
  { model_provider, model_providers, cli_auth_credentials_store: store }: UserConfig,
  { env, profile, sandboxed }: LaunchContext,
  hasAccount: boolean,
): BelayError | undefined {
  const key = model_providers?.[model_provider ?? ""]?.env_key;
  if (key && !env[key] && !readSettingsText(profile.footprint?.(env).variableFiles ?? []).includes(key)) {
    const message = `Codex's provider "${model_provider}" takes its key from ${key}, which is not set.`;
    return new BelayError("sign-in-required", message, `export ${key} in the shell where you run Belay.`);
  }
  if (hasAccount || !sandboxed || (store ?? "file") === "file") return undefined;
  return new BelayError(
    "sign-in-required",
    "Codex keeps its sign-in in the system's keyring, which no sandbox can reach, since it holds your other secrets too.",
    'set `cli_auth_credentials_store = "file"` in Codex\'s config.toml, and run `codex login` again.',
  );
}
