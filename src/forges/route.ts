// Where a task's branch goes, and which project its pull request and its issues are in. From a fork, those differ.

import { spellingsOf } from "../git/address.ts";
import { type GitPlace, gitSetting } from "../git/git.ts";
import { chosenPushRemote, remotesOf } from "../git/remote.ts";
import { isSameProject, type Located, type Lookup, locateNamed, locateRemote, unknownForge } from "./locate.ts";

/** `project` is the one that takes the request. */
export interface Route extends Located {
  /** The remote that takes the branch, and its project. */
  remote: string;
  fork: string;
}

interface Wish {
  /** Where Git would push. */
  remote: string;
  /** The target. Without one, a fork's parent is taken as it is. */
  branch?: string | undefined;
  project?: string | undefined;
}

type Remote = Located & { name: string };

export async function findRoute(place: GitPlace, wish: Wish, lookup: Lookup): Promise<Route> {
  const remotes = await locateRemotes(place, lookup);
  const named = await locateNamed(lookup);
  const usual = remotes.find(({ name }) => name === wish.remote) ?? (named && { ...named, name: wish.remote });
  if (!usual) throw unknownForge(`the remote ${wish.remote}`);
  const beside = remotes.filter(({ host }) => host.url === usual.host.url);
  const { name: remote, ...fetched } = await chooseRemote(place, usual, beside, wish);
  const pushed = (await locateRemote(place, remote, lookup, "push")) ?? fetched;
  const { path: fork, parent } = await pushed.forge.project(pushed.project);
  const { branch } = wish;
  const tracked = branch && (await gitSetting(place, `branch.${branch}.remote`));
  const project =
    wish.project ??
    (named?.host.url === pushed.host.url ? named.project : undefined) ??
    (await markedProject(place, beside)) ??
    beside.find((each) => each.name === tracked && !isSameProject(each, pushed))?.project ??
    (parent && (!branch || (await pushed.forge.hasBranch(parent, branch))) ? parent : fork);
  return { ...pushed, remote, fork, project: (await pushed.forge.project(project)).path };
}

/** What to fetch a project's branches from: a remote of the user's, or else the address of `remote` with its path. */
export async function sourceOf(place: GitPlace, wanted: Located, remote: string, lookup: Lookup): Promise<string> {
  const remotes = await locateRemotes(place, lookup);
  const own = remotes.find(({ name }) => name === remote);
  if (!own || isSameProject(own, wanted)) return remote;
  const other = remotes.find((each) => isSameProject(each, wanted));
  if (other) return other.name;
  // The project may have been renamed, so that the remote leads to it by its old name.
  if ((await own.forge.project(own.project)).path === wanted.project) return remote;
  const address = (await spellingsOf(place, remote)).find((each) => each.includes(own.project)) ?? "";
  const at = address.lastIndexOf(own.project);
  return address.slice(0, at) + wanted.project + address.slice(at + own.project.length);
}

async function locateRemotes(place: GitPlace, lookup: Lookup): Promise<Remote[]> {
  const located = (await remotesOf(place)).map(async (name) => {
    const found = await locateRemote(place, name, lookup);
    return found ? [{ ...found, name }] : [];
  });
  return (await Promise.all(located)).flat();
}

/** If the user may not push where Git would, and has a remote for their fork of that project, the branch goes there. */
async function chooseRemote(place: GitPlace, usual: Remote, beside: Remote[], { branch = "" }: Wish): Promise<Remote> {
  const others = beside.filter((each) => !isSameProject(each, usual));
  if (others.length === 0 || (await chosenPushRemote(place, branch))) return usual;
  const { path, canPush } = await usual.forge.project(usual.project);
  for (const other of canPush ? [] : others) {
    // A remote may name a project that is gone.
    const project = await other.forge.project(other.project).catch(() => undefined);
    if (project?.parent === path && project.canPush) return other;
  }
  return usual;
}

/** The one that the user has chosen with the forge's own tool. */
async function markedProject(place: GitPlace, remotes: Remote[]): Promise<string | undefined> {
  for (const { name, vendor, project } of remotes) {
    const mark = vendor.defaultKey && (await gitSetting(place, `remote.${name}.${vendor.defaultKey}`));
    if (mark === "base") return project;
    if (mark?.includes("/") && !mark.startsWith("head")) return mark.replace(/^base:/, "");
  }
  return undefined;
}
