// A check may fail for want of an ignored file, which a clean checkout lacks.

import { basename, dirname } from "node:path";
import { proposeSettings } from "../config/proposal.ts";
import { ignoredEntries } from "../git/ignored.ts";
import { nameSome } from "../model/abridge.ts";
import type { Blocked } from "../model/sandbox.ts";
import { contains } from "../process/paths.ts";
import { isEnvFile } from "../secrets/variables.ts";
import type { Observer } from "./command.ts";

const MAX_NAMED = 8;
/** What tools leave in passing, and no check needs. */
const BY_PRODUCT =
  /(^|\/)(__pycache__|\.(\w+_cache|cache|vite(st|-temp)?|DS_Store|coverage|nyc_output|package-lock\.json|modules\.yaml|pnpm-workspace-state[^/]*)|coverage)(\/|$)|\.(pyc|log|tsbuildinfo)$/;
const WANTS_SOMETHING =
  /not found|no such file|cannot find|could not (find|resolve)|no module|ENOENT|not exist|missing/i;
/** A package stands for its files. */
const PACKAGE = /^.*?(node_modules\/(\.pnpm\/)?(@[^/]+\/)?|site-packages\/)[^/]+/;

/** Names the ignored files, the agent's and the user's, that the failed checks may have needed. */
export async function explainMissingFiles(
  run: Observer,
  failures: { command: string; output: string }[],
): Promise<Blocked[]> {
  if (failures.length === 0) return [];
  const { worktree, layers, agentLayer, settings } = run;
  const words = new Set(failures.flatMap(({ command, output }) => `${command}\n${output}`.match(/[\w.@-]+/g) ?? []));
  const isNamed = (path: string): boolean =>
    [basename(path), basename(path).replace(/(?<=.)\..*/, "")].some((name) => words.has(name));
  const isVague = failures.some(({ output }) => output.trim() === "" || WANTS_SOMETHING.test(output));

  const changes = (await agentLayer.changes()).filter((path) => !BY_PRODUCT.test(path));
  const packages = [...new Set(changes.map((path) => PACKAGE.exec(path)?.[0] ?? path))];
  const named = packages.filter(isNamed);
  const isInstalled = (path: string): boolean => PACKAGE.test(path) || /node_modules$/.test(path);
  const agents = named.length > 0 ? named : packages.filter((path) => isVague || isInstalled(path));

  const given = [...(await layers.included()), ...(await layers.recipe()).dependencies];
  const users = (await ignoredEntries(worktree.repository)).filter(
    (path) =>
      !BY_PRODUCT.test(path) &&
      ![...given, ...agents, ...(agentLayer.lower?.roots.map((root) => root.path) ?? [])].some((one) =>
        contains(path, one),
      ) &&
      (isEnvFile(path) ? dirname(path) === "." || isNamed(path) : isVague && words.has(basename(path))),
  );
  const report = (whose: string, files: string[], hint: string): Blocked[] =>
    files.length === 0
      ? []
      : [{ what: `${whose}: ${nameSome(files, MAX_NAMED)}`, hint, files: files.slice(0, MAX_NAMED) }];
  return [
    ...report(
      "ignored files that the agent made or changed",
      agents,
      hintForAgents(settings.setup, worktree.repository.path),
    ),
    ...report(
      "ignored files of your checkout",
      users,
      "if a check needs one, list it in .worktreeinclude and check again.",
    ),
  ];
}

function hintForAgents(setup: string | null, checkout: string): string {
  const rule = "checks get the tree and what setup makes.";
  if (setup) return `${rule} Declare a package in the project's manifest, and take a source file out of .gitignore.`;
  const line = `setup: ${proposedSetup(checkout) ?? "THE COMMAND THAT MAKES THEM"}`;
  return `${rule} Add \`${line}\` to .belay/config.yaml and check again, or take a source file out of .gitignore.`;
}

function proposedSetup(checkout: string): string | undefined {
  try {
    return proposeSettings(checkout, { alwaysInstall: true }).setup;
  } catch {
    // A manifest that cannot be read proposes nothing.
    return undefined;
  }
}
