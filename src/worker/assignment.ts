import type { Order, Ticket } from "../cluster/protocol.ts";
import { type HomeSettings, openedFor, readHomeSettings } from "../config/home-settings.ts";
import type { Terms } from "../model/cluster.ts";
import { BelayError } from "../model/error.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import type { NetworkMode } from "../model/sandbox.ts";
import { allowsUnasked } from "../model/task.ts";
import { compileLaunchManifest } from "../runs/manifest.ts";
import type { Assignment } from "../runs/port.ts";
import { probeUnlessCached } from "../runs/probe-cache.ts";
import { agentFolders, shelvesPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { confineAgent, wantedSandbox } from "../tasks/sandbox.ts";
import { locateServers } from "../tools/catalog.ts";
import type { Checkout } from "./checkout.ts";
import type { Places } from "./places.ts";

const STRICTEST_FIRST: NetworkMode[] = ["allowlist", "public", "host"];

interface Placement {
  store: Store;
  places: Places;
  ticket: Ticket;
  order: Order;
  checkout: Checkout;
  signal: AbortSignal;
}

/** Compiles an order for this machine. Only this machine's settings open a variable, a path, a host or a tool server. */
export async function assign(placement: Placement): Promise<Assignment & { manifest: LaunchManifest }> {
  const { store, places, ticket, order, checkout, signal } = placement;
  const { taskId, runId } = ticket;
  const { turn, terms, job, branch, baseCommit, prompt, untouched, unmerged, isStacked } = order;
  const { worktree } = checkout;
  const { repository } = worktree;
  const home = readHomeSettings(store.home);
  const { env, allowHosts } = openedFor(home, order.repository.path);
  const network = STRICTEST_FIRST.find((mode) => [terms.network, home.sandbox.network].includes(mode)) ?? "allowlist";
  const { launcher, settings, warnings } = await confineAgent(store, {
    home,
    repository,
    runtime: turn.runtime,
    readOnly: turn.readOnly,
    asked: { ...turn.settings, env, allowHosts, limits: home.limits },
    mode: sandboxMode(home, terms),
    approvals: terms.approvals ?? undefined,
    wanted: { ...wantedSandbox(home, order.repository.path), network },
  });
  const folders = [places.root, ...agentFolders(store, { settings })];
  const manifest = compileLaunchManifest({
    ...(await probeUnlessCached(store, launcher, { startupMs: settings.timeouts.startup, signal })),
    runId,
    prompt,
    attachments: turn.attachments,
    session: turn.session,
    resent: turn.resent,
    home: store.home,
    worktree: worktree.path,
    forkedIn: order.conversation.forkedIn,
    task: {
      id: taskId,
      repository,
      branch,
      baseCommit,
      settings,
      warnings: [...warnings, ...checkout.warnings],
    },
    toolServers: turn.readOnly ? [] : locateServers(home, folders),
  });
  return {
    runId,
    taskId,
    kind: "task",
    job,
    worktree,
    branch,
    settings,
    untouched,
    unmerged,
    isStacked,
    manifest,
    home: store.home,
    places: {
      scratch: places.scratch(taskId),
      checkout: places.worktree(`${taskId}-trial`),
      shelves: shelvesPath(store),
      own: places.task(taskId, "layers"),
    },
    environment: launcher.environment,
    listing: { names: env, file: home.file, repository: order.repository.path },
    launchDigest: manifest.digest,
    needsSetup: settings.setup !== null && (!order.prepared || checkout.fresh),
    turn: { ...order.conversation, manifest, scratch: places.scratch(taskId, "agent"), agentFolders: folders },
  };
}

/** Either side can insist on a sandbox. A worker that has it off is like one that cannot confine. */
function sandboxMode({ sandbox: { mode }, file }: HomeSettings, terms: Terms): Terms["sandbox"] {
  if (mode !== "off" || terms.sandbox === "off") return mode === "required" ? mode : terms.sandbox;
  if (terms.sandbox === "auto" && !(terms.approvals && allowsUnasked(terms.approvals))) return "off";
  const hint = `set \`sandbox.mode: auto\` in that worker's ${file}, or start a task with the sandbox off.`;
  throw new BelayError("sandbox-unavailable", "This task needs a sandbox, and the worker has it off.", hint);
}
