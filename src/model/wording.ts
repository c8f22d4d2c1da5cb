// How the terminal and the board both put things.

import type { Course } from "./course.ts";
import type { PreviewStep } from "./preview.ts";
import type { Reclaimed, Removal, Run, Silence, Usage } from "./task.ts";

// Controls that a terminal would obey, and marks that would reorder what a person reads.
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Text from an agent, a user or a file, made unable to move the cursor or to hide part of itself. */
export function safe(text: string): string {
  return escapeUnprintable(text.replaceAll("\r\n", "\n"));
}

/** The same, for a place that has room for one line. */
export function safeLine(text: string): string {
  return safe(text.trim())
    .replace(/\s*[\n\u2028\u2029]\s*/g, " ⏎ ")
    .replaceAll("\t", " ");
}

/** One line of an agent's among Belay's own. Each is marked, since no test finds all that could pass for Belay's. */
export function agentLine(text: string): string {
  return `Agent: ${safeLine(text)}`;
}

/** Somebody else's text, with a mark on every line. A long line is broken, so that a cut between lines is never far. */
export function quoted(text: string): string {
  return text
    .trimEnd()
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .flatMap((line) => safe(line).match(/.{1,1000}/gu) ?? "")
    .map((line) => `> ${line}`)
    .join("\n");
}

export function capitalized(text: string): string {
  return text.replace(/^[a-z]/, (first) => first.toUpperCase());
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function formatTime(at: string): string {
  return new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export function describeSilence({ since }: Silence, now = Date.now()): string {
  return `Silent for ${formatDuration(Math.max(0, now - Date.parse(since)))}`;
}

export function describeTokens({ tokens }: Usage): string | null {
  const total = tokens && tokens.input + tokens.output;
  return total === null ? null : `${total < 10_000 ? total : `${Math.round(total / 1000)}k`} tokens`;
}

export function describeCost({ cost }: Usage): string | null {
  const amount = cost?.amount.toFixed(2);
  return cost && (cost.currency === "USD" ? `$${amount}` : `${amount} ${safeLine(cost.currency)}`);
}

export function describeConfinement({ confined, network }: Pick<Run, "confined" | "network">): string {
  return confined ? "confined" : network === "host" ? "unconfined (host network)" : "unconfined";
}

/** Enough for a person to compare and to type. */
export function shortDigest(digest: string): string {
  return digest.replace("sha256:", "").slice(0, 16);
}

/** All that a recipe says of a step, but for its command. */
export function describeStep({ name, type, cwd, env, needs, ready }: PreviewStep, open: string): string {
  const parts = [
    name === open ? "the service that you open" : `a ${type}`,
    cwd !== "." && `in ${cwd}`,
    needs.length > 0 && `after ${needs.join(", ")}`,
    ...Object.entries(env).map(([variable, value]) => `${variable}=${value}`),
    ready.http && `ready at ${ready.http}`,
    ready.command && `ready by: ${ready.command}`,
  ];
  return safeLine(parts.filter(Boolean).join(" · "));
}

export function describeRemoval({ id, repository, savedRef, keptFolder, unsaved }: Removal): string {
  const parts = [
    `Removed ${id}.`,
    savedRef && `Its files are saved in ${safeLine(repository)}: \`git show ${savedRef}\`.`,
    keptFolder && `${savedRef ? "What Git does not track is" : "Its files are"} in ${safeLine(keptFolder)}.`,
    unsaved && `The repository could not take them: ${safeLine(unsaved)}`,
  ];
  return parts.filter(Boolean).join(" ");
}

/** Completes "It …" for a process that has ended. */
export function describeExit(code: number | null, signal: string | null): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}

export function formatBytes(bytes: number): string {
  return bytes < 1024 ** 3 ? `${Math.round(bytes / 1024 ** 2)} MB` : `${(bytes / 1024 ** 3).toFixed(1)} GB`;
}

export function describeReclaimed(
  { archived, kept, keptFolders, layerBytes }: Reclaimed,
  { dryRun }: { dryRun?: boolean },
): string {
  const verb = dryRun ? "Would reclaim" : "Reclaimed";
  const reclaimed = [
    ...(archived.length > 0 ? [`${verb} the disk of ${archived.join(", ")}. The records stay.`] : []),
    ...keptFolders.map((folder) => `What Git does not track is in ${safeLine(folder)}.`),
    ...(layerBytes > 0 ? [`${verb} ${formatBytes(layerBytes)} of dependencies that no task uses.`] : []),
  ];
  const reasons = kept.map(({ id, reason }) => `Kept ${id}: ${safeLine(reason)}`);
  return [...(reclaimed.length > 0 ? reclaimed : ["Nothing to reclaim."]), ...reasons].join("\n");
}

/** Completes "Belay …". */
export function describeCourse({ review, deliver, follow, rounds }: Course): string {
  const delivery = { none: "", merge: "merges it", pr: follow ? "follows its pull request" : "opens a pull request" };
  const steps = [review && `has ${review} review it`, delivery[deliver]].filter(Boolean).join(", then ");
  return `${steps || "checks it"}${rounds > 0 ? `, with ${count(rounds, "round")} of fixes` : ""}`;
}
