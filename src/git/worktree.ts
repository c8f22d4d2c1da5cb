import { existsSync, realpathSync } from "node:fs";
import { cp, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { withTrustedFilters } from "./filters.ts";
import { commitTree, type GitPlace, git, gitLine, gitRecords } from "./git.ts";
import { findCommit, locateRepository, OWN_SETTINGS, type Repository } from "./repository.ts";

/** A worktree that Belay made. */
export interface Worktree extends GitPlace {
  path: string;
  gitDir: string;
  index: string;
  repository: Repository;
  /** The commit that it was made from. */
  base: string;
  /** Each is a worktree of the submodule's own repository, so making it needs no network and changes no settings. */
  submodules: Worktree[];
  /** The paths of those that the main checkout lacks. */
  emptySubmodules: string[];
}

interface WorktreeRequest {
  repository: Repository;
  path: string;
  index: string;
  base: string;
  /** Runs a step that Git cannot do for two worktrees of one repository at once. */
  exclusively: <T>(step: () => Promise<T>) => Promise<T>;
}

/** Makes a worktree with a detached HEAD. After a failure, `discardWorktree` removes what was made. */
export async function createWorktree(request: WorktreeRequest): Promise<Worktree> {
  const { repository, path, index, base } = request;
  await mkdir(dirname(index), { recursive: true });
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await request.exclusively(() => git(repository, ["worktree", "add", "--detach", "--no-checkout", path, base]));
  // No agent has been here yet, so this once the `.git` file can be believed.
  const gitDir = resolve(path, (await readFile(join(path, ".git"), "utf8")).replace(/^gitdir: |\n$/g, ""));
  const worktree: Worktree = { path, gitDir, index, repository, base, submodules: [], emptySubmodules: [] };
  await git(await withTrustedFilters(worktree), ["read-tree", "--reset", "-u", base]);
  // Git compares an index's own timestamp with those of its entries, so the copy must keep it.
  await cp(index, join(gitDir, "index"), { preserveTimestamps: true });

  for (const [position, link] of (await submoduleLinks(repository, path, base)).entries()) {
    if (link.repository) {
      const child = { repository: link.repository, path: link.path, base: link.commit, index: `${index}.${position}` };
      worktree.submodules.push(await createWorktree({ ...request, ...child }));
    } else {
      worktree.emptySubmodules.push(link.name);
    }
  }
  return worktree;
}

/** Whatever has taken a submodule's place is an agent's doing, and may be a link to anywhere. */
export function submodulesInPlace({ submodules }: Worktree): Worktree[] {
  return submodules.filter(({ path }) => {
    const marker = join(path, ".git");
    return existsSync(marker) && realpathSync(marker) === marker;
  });
}

/** Creates the branch at the worktree's base, and checks it out there. Fails if the branch exists. */
export async function attachBranch(worktree: Worktree, branch: string): Promise<void> {
  await git(worktree, ["update-ref", `refs/heads/${branch}`, worktree.base, ""]);
  await git(worktree, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
}

/** Deletes the branch only while it is at `base`, so that no commit is lost with it. */
export async function deleteUnusedBranch(repository: Repository, branch: string, base: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await findCommit(repository, ref)) === base) await git(repository, ["update-ref", "-d", ref, base]);
}

/** Removes a worktree in any state, with Git's records of it. `git worktree prune` would also drop the user's own. */
export async function discardWorktree(repository: Repository, path: string, base: string): Promise<void> {
  // Only the top is removed by name, because the way to a submodule may lead through a link that an agent made.
  removeFolder(path);
  if (existsSync(repository.gitDir)) await forgetWorktree(repository, path, base);
}

async function forgetWorktree(repository: Repository, path: string, base: string): Promise<void> {
  for (const link of await submoduleLinks(repository, path, base)) {
    if (link.repository) await forgetWorktree(link.repository, link.path, link.commit);
  }
  const records = join(repository.gitDir, "worktrees");
  const links = new Map<string, string>();
  for (const name of await readdir(records).catch(() => [])) {
    const target = await readFile(join(records, name, "gitdir"), "utf8").catch(() => "");
    links.set(join(records, name), resolve(records, name, target.trim()));
  }
  for (const [record, link] of links) {
    if (link !== join(path, ".git")) continue;
    if (existsSync(join(record, OWN_SETTINGS))) await relinkOthers(links, join(record, OWN_SETTINGS));
    await rm(record, { recursive: true });
  }
}

/** A worktree that the user added from inside a task's finds its record through the task's, which is about to go. */
async function relinkOthers(links: Map<string, string>, standIn: string): Promise<void> {
  for (const [record, link] of links) {
    if (ownStats(link)?.isFile() && (await readFile(link, "utf8")).startsWith(`gitdir: ${standIn}/`))
      await writeFile(link, `gitdir: ${record}\n`);
  }
}

/** Points `ref` at a commit of `tree`, on top of whatever was committed in the worktree. */
export async function saveTree(worktree: Worktree, tree: string, ref: string, message: string): Promise<void> {
  const { repository } = worktree;
  const head = (existsSync(worktree.path) && (await findCommit(worktree, "HEAD"))) || worktree.base;
  await git(repository, ["update-ref", ref, await commitTree(repository, tree, head, message)]);
  for (const submodule of worktree.submodules) {
    const commit = await linkedCommit(worktree, tree, submodule);
    if (commit && commit !== submodule.base) await saveTree(submodule, `${commit}^{tree}`, ref, message);
  }
}

/** The commit that a tree of `parent` has for a submodule, if the submodule's repository has it too. */
export async function linkedCommit(parent: Worktree, tree: string, submodule: Worktree): Promise<string | undefined> {
  const inTree = `${tree}:${submodule.path.slice(parent.path.length + 1)}`;
  const object = await gitLine(parent.repository, ["rev-parse", "--verify", "--quiet", inTree], { accept: [1] });
  return object ? findCommit(submodule.repository, object) : undefined;
}

interface SubmoduleLink {
  name: string;
  path: string;
  commit: string;
  /** The submodule's repository in the main checkout, if that has the commit. */
  repository: Repository | undefined;
}

async function submoduleLinks(parent: Repository, path: string, base: string): Promise<SubmoduleLink[]> {
  // With -d, Git lists folders and submodules but no files.
  const entries = await gitRecords(parent, ["ls-tree", "-r", "-d", "-z", base]);
  const links = entries.flatMap((entry) => {
    const [, commit, name] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    return commit && name ? { name, commit, path: join(path, name) } : [];
  });
  return Promise.all(
    links.map(async (link) => {
      const source = join(parent.path, link.name);
      if (!existsSync(join(source, ".git"))) return { ...link, repository: undefined };
      const { repository } = await locateRepository(source);
      return { ...link, repository: (await findCommit(repository, link.commit)) ? repository : undefined };
    }),
  );
}
