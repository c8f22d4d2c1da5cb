import { basename, resolve } from "node:path";
import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";
import { expandHereDoc, expandWord, type Place, skipOptions, UNKNOWN } from "./words.ts";
import { unwrap } from "./wrappers.ts";

/** One thing that a script does, and where. */
export type Step = { cwd: string } & (
  | { type: "run"; program: string; args: string[] }
  | { type: "assign"; name: string }
  | { type: "open"; path: string; writes: boolean }
);

interface Scope extends Place {
  previousCwd: string;
  depth: number;
}

// With the budget, these bound the work that a hostile script can cause.
const MAX_DEPTH = 32;
const MAX_CWD_LENGTH = 1024;

const ASSIGNMENT = /^\w+=/;
const FORKS = new Set(["Subshell", "CommandExpansion", "ProcessSubstitution", "Function", "Coproc"]);

/** Everything that any branch of a script could do, in source order. Throws if it cannot be followed. */
export function flattenScript(script: string, place: Place): Step[] {
  return visit(parse(script), { ...place, previousCwd: place.cwd, depth: 0 });
}

function visit(node: SyntaxNode, outer: Scope, stdin: string = UNKNOWN): Step[] {
  if (outer.depth > MAX_DEPTH) throw new RangeError("The script is nested too deeply.");
  if (node.type === "Script" && node.errors?.length) throw new SyntaxError(node.errors[0]?.message);
  if (node.type === "Pipeline" && node.commands.length > 1) {
    return node.commands.flatMap((stage, at) => visit(stage, { ...outer }, outputOf(node.commands[at - 1], outer)));
  }
  // A `cd` in a forked shell does not move the commands that follow it.
  const forks = FORKS.has(node.type) || (node.type === "Statement" && node.background);
  const scope = forks ? { ...outer, depth: outer.depth + 1 } : outer;
  const children: Step[][] = [];
  forEachChild(node, (child) => children.push(visit(child, scope)));
  return [...children.flat(), ...stepsOf(node, scope, stdin)];
}

function stepsOf(node: SyntaxNode, scope: Scope, stdin: string): Step[] {
  const { cwd } = scope;
  if (node.type === "Assignment") return [{ type: "assign", name: node.name, cwd }];
  if (node.type === "Redirect" && node.target) {
    return [{ type: "open", path: expandWord(node.target, scope), writes: node.operator.includes(">"), cwd }];
  }
  // Variables are not followed, so a path is judged where a loop or a lone assignment puts it into one.
  if (node.type === "For") {
    return [{ type: "run", program: "for", args: (node.wordlist ?? []).map((word) => expandWord(word, scope)), cwd }];
  }
  if (node.type !== "Command") return [];
  if (node.name) return run(argvOf(node, scope), scope, inputOf(node, scope) ?? stdin);
  const args = node.prefix.flatMap((item) => (item.type === "Assignment" ? expandWord(item, scope) : []));
  return [{ type: "run", program: "", args, cwd }];
}

function run(argv: string[], scope: Scope, stdin: string): Step[] {
  const { cwd, depth } = scope;
  if (depth > MAX_DEPTH || cwd.length > MAX_CWD_LENGTH) throw new RangeError("The script is nested too deeply.");
  const [name, ...args] = argv;
  if (name === undefined) return [];
  const inner = { ...scope, depth: depth + 1 };
  if (ASSIGNMENT.test(name)) return [{ type: "assign", name, cwd }, ...run(args, inner, stdin)];

  // Lower case, because macOS finds `GIT` too.
  const program = basename(name).toLowerCase();
  if (/^(cd|pushd|popd)$/.test(program)) return changeDirectory(program === "popd" ? ["-"] : args, scope);
  const { own, commands = [], script } = unwrap(program, args, stdin);
  const nested = commands.flatMap((command) => run(command, inner, stdin));
  const scripted = script === undefined ? [] : visit(parse(scope.budget.spend(script)), inner);
  if (/^(eval|builtin|command)$/.test(program)) Object.assign(scope, inner, { depth });
  return [{ type: "run", program, args: own, cwd }, ...nested, ...scripted];
}

function changeDirectory(args: string[], scope: Scope): Step[] {
  const { cwd, home, previousCwd } = scope;
  const path = args[0] === "-" ? previousCwd : (skipOptions(args)[0] ?? home);
  Object.assign(scope, { cwd: resolve(cwd, path), previousCwd: cwd });
  // The shell takes `..` from the name and the kernel from the real folder, so both must stay inside.
  return [path, scope.cwd].map((target) => ({ type: "open", path: target, writes: false, cwd }));
}

function argvOf({ name, args }: Command, place: Place): string[] {
  return name ? [name, ...args].map((word) => expandWord(word, place)) : [];
}

function inputOf(command: Command, place: Place): string | undefined {
  const input = command.redirects.findLast(({ operator }) => operator.startsWith("<"));
  if (input?.type === "HereDoc") return expandHereDoc(input, place);
  return input?.type === "HereString" && input.target ? expandWord(input.target, place) : input && UNKNOWN;
}

/** What a stage of a pipeline prints, where the script spells it out. */
function outputOf(stage: SyntaxNode | undefined, place: Place): string {
  if (stage?.type !== "Command") return UNKNOWN;
  const [program, ...args] = argvOf(stage, place);
  if (program === "cat" && args.length === 0) return inputOf(stage, place) ?? UNKNOWN;
  if (program !== "echo" && program !== "printf") return UNKNOWN;
  return skipOptions(args).join(" ").replaceAll("\\n", "\n").replace(/%[sb]/g, UNKNOWN);
}
