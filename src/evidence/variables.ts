import { relocate, withoutCheckoutEnvironments } from "../environment/checkout.ts";
import { projectVariables } from "../environment/passed.ts";
import { checkoutsOf } from "../git/checkouts.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Blocked, Role } from "../model/sandbox.ts";
import { pickVariables } from "../process/environment.ts";
import { describeHeldBack, findNamed, type Listing } from "./held-back.ts";

/** These choose the code of whatever starts with them, which must not include the sandbox's own programs or Belay's. */
const LOADING = ["LD_LIBRARY_PATH", "NODE_OPTIONS"];

export interface CommandEnvironment {
  /** For the first program, which Belay chooses. */
  outer: Record<string, string>;
  /** For that program to add when it starts the command. */
  inner: Record<string, string>;
}

/** What one run's commands get of the user's variables, and what they are told of the rest. */
export class CommandVariables {
  readonly #listing: Listing;
  readonly #report: (blocked: Blocked) => void;
  readonly #reported = new Set<string>();

  constructor(listing: Listing, report: (blocked: Blocked) => void) {
    this.#listing = listing;
    this.#report = report;
  }

  environment(role: Role, site: Place): CommandEnvironment {
    const { worktree } = site;
    const relocation = { checkouts: checkoutsOf(worktree.repository), worktree: worktree.path };
    const moved = relocate(this.#passed(site), relocation);
    const env = role === "setup" ? withoutCheckoutEnvironments(moved, relocation) : moved;
    return {
      outer: Object.fromEntries(Object.entries(env).filter(([name]) => !LOADING.includes(name))),
      inner: pickVariables(env, LOADING),
    };
  }

  /** After a failure, reports what the command did not get whole and the project names. `said` is its text and output. */
  async explain(site: Place, said: string): Promise<void> {
    const passed = this.#passed(site);
    const held = Object.keys(process.env).filter((name) => process.env[name] && process.env[name] !== passed[name]);
    const named = (await findNamed(held, said, site.worktree)).filter((name) => !this.#reported.has(name));
    if (named.length === 0) return;
    for (const name of named) this.#reported.add(name);
    this.#report(describeHeldBack(named, passed, this.#listing));
  }

  #passed({ registries = false }: Place): Record<string, string> {
    return projectVariables(this.#listing.names, { credentials: registries });
  }
}

/** Where a command runs, and whether it gets the registries' credentials. */
interface Place {
  worktree: Worktree;
  registries?: boolean;
}
