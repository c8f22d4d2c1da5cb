import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { PathUse } from "./paths.ts";
import { UNKNOWN } from "./words.ts";

const TAKES_TEXT = /^(echo|printf|tr|basename|dirname|export)$/;
const TAKES_PATTERN = /^([ef]?grep|rg|ag|sed|[gm]?awk|jq)$/;
const WRITES = /^(tee|touch|mkdir|mkfifo|rm|rmdir|truncate|chmod|chown|dd|mv)$/;
const COPIES = /^(cp|mv|ln|install|rsync)$/;
const EDITS_IN_PLACE = /^(sed|perl) (-[a-zA-Z]*i|--in-place)/;
const FETCHES = /^(curl|wget|https?|xh|aria2c|nc|ncat|telnet)$/;

/** Each is matched against "program option". */
const OUTPUT_OPTION = /^(\S+ --out(put|file|dir)|(curl|sort|gcc|cc|clang|go) -[a-zA-Z]*o|wget -[a-z]*[OP])$/;
const TEXT_OPTIONS = [
  /^\S+ --(exclude(-dir)?|ignore(-pattern)?|glob|grep|regexp|message|title|body)$/,
  /^find -i?(name|path|wholename|regex)$/,
  /^git -(a?m|[SG])$/,
  /^([ef]?grep|rg|sed|node|perl|ruby) -[a-zA-Z]*e$/,
  /^(python[\d.]* -c|node -p|rg -g|tree -I|(cut|paste|xargs) -d|sort -t|[gm]?awk -F)$/,
];

/** The arguments that name a file, or may do so. */
export function findPaths(program: string, args: string[]): PathUse[] {
  if (TAKES_TEXT.test(program)) return [];
  const values = args
    .map((arg, at) => splitOption(arg, args[at - 1]))
    .filter(
      ({ option, value }) => /^[^-]/.test(value) && !TEXT_OPTIONS.some((text) => text.test(`${program} ${option}`)),
    );
  const patternIsOperand = !args.some((arg) => /^(-[a-zA-Z]*[ef]$|-[ef]|--(regexp|expression|files?)(=|$))/.test(arg));
  if (TAKES_PATTERN.test(program) && patternIsOperand) {
    const pattern = values.find(({ attached }) => !attached);
    if (pattern) values.splice(values.indexOf(pattern), 1);
  }

  const writesAll = WRITES.test(program) || args.some((arg) => EDITS_IN_PLACE.test(`${program} ${arg}`));
  const uses = values
    .map(({ option, value }) => ({ path: value, writes: writesAll || OUTPUT_OPTION.test(`${program} ${option}`) }))
    .filter(({ path, writes }) => writes || COPIES.test(program) || looksLikePath(path));
  return COPIES.test(program) ? [...uses, ...copyTargets(uses.map(({ path }) => path))] : uses;
}

/** The arguments that a program may connect to, with the scheme that it would assume. */
export function findUrls(program: string, args: string[]): string[] {
  if (!FETCHES.test(program)) return [];
  // A small number is a timeout or a count, though it would also parse as an address.
  return args
    .map((arg) => arg.replace(/^--[\w-]+=/, ""))
    .filter((arg) => !/^([-/]|\d{1,7}$|\d\d?\.\d+$)/.test(arg))
    .map((arg) => (/^\w+:\/\//.test(arg) ? arg : `http://${arg}`));
}

/** Reads `--out=x`, `of=x`, `-o/x` and `-o x` alike. A leading `@` is how curl and compilers name a file. */
function splitOption(arg: string, previous = ""): { option: string; value: string; attached: boolean } {
  const [, option, value = arg] = /^([\w-]+)=(.*)/s.exec(arg) ?? /^(-[a-zA-Z])((?:\.\.)?\/.+)/.exec(arg) ?? [];
  return { option: option ?? previous, value: value.replace(/^@(?=[./])/, ""), attached: !!option?.startsWith("-") };
}

/** Tells `/etc/hosts` from a route such as `/api/users`. */
function looksLikePath(text: string): boolean {
  const root = /^\/+[^/]*/.exec(text)?.[0];
  return root === undefined ? !text.includes("\n") : root === `/${UNKNOWN}` || existsSync(root);
}

/** The last operand is either the copy or the folder that receives it. */
function copyTargets(operands: string[]): PathUse[] {
  const target = operands.at(-1);
  if (target === undefined) return [];
  const inside = operands.slice(0, -1).map((source) => `${target}/${basename(source)}`);
  return [target, ...inside].map((path) => ({ path, writes: true }));
}
