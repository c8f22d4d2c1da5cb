import { text } from "node:stream/consumers";
import { ignore } from "../diagnostics/log.ts";
import { programVariables } from "../environment/passed.ts";
import { BelayError } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import { TIMED_OUT, within } from "../process/time.ts";
import type { ProbeFolder } from "./probe-folder.ts";
import { profileFor, shortName } from "./registry.ts";

/** Refuses an executable that is not the program which its profile describes. Returns the version that it prints. */
export async function verifyIdentity(
  launcher: Launcher,
  { cwd, scratch, processes }: ProbeFolder,
  limitMs: number,
): Promise<string | undefined> {
  const { identity, args, label, install, environment, setsItselfUp } = profileFor(launcher);
  if (!identity) return undefined;
  // An executable that may be something else gets none of the runtime's keys.
  const names = launcher.environment.names.filter((name) => !environment.names.includes(`${name}*`));
  const leading = launcher.args.slice(0, launcher.args.length - args.length);
  const printed = async (more: string[]): Promise<string> => {
    const child = processes.spawn({
      executable: launcher.executable,
      args: [...leading, ...more],
      cwd,
      env: { ...programVariables(names), ...(identity.stateVariable && { [identity.stateVariable]: scratch }) },
    });
    child.on("error", ignore("a program that cannot start has no version")).stdin.end();
    const output = await within(limitMs, Promise.all([child.stdout, child.stderr].map((stream) => text(stream))));
    return output === TIMED_OUT ? "" : output.join("\n");
  };
  const [help, version] = await Promise.all([printed(identity.args), printed(["--version"])]);
  if (identity.patterns.every((pattern) => pattern.test(help))) {
    // Before the handshake, which an old release may not get through.
    const number = /\d+\.\d+[\w.+-]*/.exec(version)?.[0];
    requireSupportedVersion(launcher, number);
    // With no input, it ends once it has started.
    if (setsItselfUp) await printed(args);
    return number;
  }
  const said = help.trim().split("\n", 1)[0]?.slice(0, 200) || "nothing";
  const message = `${launcher.executable} is not a ${label} that Belay supports. Asked for \`${identity.args.join(" ")}\`, it printed: ${said}`;
  throw new BelayError(
    "runtime-unsupported",
    message,
    `${install}, or put \`runtimes: { ${shortName(launcher.runtime)}: { command: /the/right/program } }\` in your settings.`,
  );
}

export function requireSupportedVersion(launcher: Launcher, version: string | undefined): void {
  const { minimumVersion, label, install } = profileFor(launcher);
  // A build from source calls itself 0.0.0.
  if (!minimumVersion || !version || version.startsWith("0.0.0")) return;
  if (version.localeCompare(minimumVersion, "en", { numeric: true }) >= 0) return;
  const message = `${launcher.executable} is ${label} ${version}, which is too old. Belay needs ${minimumVersion} or later.`;
  throw new BelayError("runtime-unsupported", message, `to update it, ${install}.`);
}
