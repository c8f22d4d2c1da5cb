import { skipOptions, UNKNOWN } from "./words.ts";

/** A program's own arguments, and the commands or the script that it hands on. */
interface Unwrapped {
  own: string[];
  commands?: string[][];
  script?: string;
}

type Unwrap = (args: string[], stdin: string) => Unwrapped;

const WRAPPERS: [program: RegExp, unwrap: Unwrap][] = [
  [/^(ba|da|k|z)?sh$/, unwrapShell],
  [/^(source|\.)$/, unwrapScriptFile],
  [/^eval$/, (args) => ({ own: [], script: skipOptions(args).join(" ") })],
  [/^trap$/, (args) => ({ own: [], script: skipOptions(args)[0] })],
  [/^command$/, (args) => (/^-[vV]$/.test(args[0] ?? "") ? { own: [] } : unwrapPrefix(args))],
  [/^(builtin|busybox|nohup|setsid)$/, (args) => unwrapPrefix(args)],
  [/^(exec|nice|stdbuf|time)$/, (args) => unwrapPrefix(args, /^(-[aefino]|--(adjustment|format|output))$/)],
  [/^(sudo|doas)$/, (args) => unwrapPrefix(args, /^(-[A-Za-z]*[CDghpRTUu]|--(user|group|chdir))$/)],
  [/^timeout$/, (args) => unwrapPrefix(args, /^(-[ks]|--(kill-after|signal))$/, 1)],
  [/^env$/, (args) => unwrapLine(args, /^(-i?[uCP]|--(unset|chdir))$/, /^(-i?S|--split-string=?)/)],
  [/^(npx|bunx)$/, (args) => unwrapLine(args, /^(-[pw]|--(package|workspace))$/, /^(-c|--call=?)/)],
  [/^(npm|pnpm|yarn|bundle)$/, (args) => unwrapSubcommand(args, /^(exec|dlx|x)$/)],
  [/^(uv|poetry)$/, (args) => unwrapSubcommand(args, /^run$/)],
  [/^git$/, unwrapForeach],
  [/^xargs$/, unwrapXargs],
  [/^find$/, unwrapFind],
];

export function unwrap(program: string, args: string[], stdin: string): Unwrapped {
  return WRAPPERS.find(([name]) => name.test(program))?.[1](args, stdin) ?? { own: args };
}

function unwrapPrefix(args: string[], valued?: RegExp, operands = 0): Unwrapped {
  const command = skipOptions(args, valued).slice(operands);
  return { own: args.slice(0, args.length - command.length), commands: [command] };
}

/** For a wrapper that can also take its command as one string, after `option`. */
function unwrapLine(args: string[], valued: RegExp, option: RegExp): Unwrapped {
  const plain = unwrapPrefix(args, valued);
  const at = plain.own.findIndex((arg) => option.test(arg));
  return at < 0 ? plain : { own: args.slice(0, at), script: args.slice(at).join(" ").replace(option, "") };
}

function unwrapSubcommand(args: string[], subcommand: RegExp): Unwrapped {
  return subcommand.test(args[0] ?? "")
    ? unwrapLine(args.slice(1), /^(-[pw]|--(package|with))$/, /^(-c|--call=?)/)
    : { own: args };
}

function unwrapForeach(args: string[]): Unwrapped {
  const at = args.includes("submodule") ? args.indexOf("foreach") : -1;
  return at < 0 ? { own: args } : { own: args.slice(0, at), script: skipOptions(args.slice(at + 1)).join(" ") };
}

function unwrapShell(args: string[], stdin: string): Unwrapped {
  const dashed = args.map((arg) => arg.replace(/^\+/, "-"));
  const { own: options } = unwrapPrefix(dashed, /^(-[a-z]*o|--(rcfile|init-file))$/i);
  const operands = args.slice(options.length);
  const has = (flag: RegExp): boolean => options.some((option) => flag.test(option));
  if (has(/^--(version|help)$/)) return { own: [] };
  if (has(/^-[a-zA-Z]*c/)) return { own: operands.slice(1), script: operands[0] };
  return has(/^-[a-zA-Z]*s/) ? { own: operands, script: stdin } : unwrapScriptFile(operands, stdin);
}

/** A script in a named file is not read: like any other program, it is left to the sandbox. */
function unwrapScriptFile(args: string[], stdin: string): Unwrapped {
  const [file = "/dev/stdin"] = args;
  if (/^\/dev\/(stdin|fd\/0)$/.test(file)) return { own: args, script: stdin };
  return { own: args, script: file === UNKNOWN ? UNKNOWN : undefined };
}

function unwrapXargs(args: string[]): Unwrapped {
  const { own } = unwrapPrefix(args, /^(-[0rt]*[adEILnPs]|--(arg-file|delimiter|max-args|max-procs))$/);
  const placeholder = /(?:^| )-[0rt]*I ?(\S+)/.exec(own.join(" "))?.[1] ?? "{}";
  const command = args.slice(own.length).map((arg) => arg.replaceAll(placeholder, UNKNOWN));
  return { own, commands: command.length > 0 ? [[...command, UNKNOWN]] : [] };
}

function unwrapFind(args: string[]): Unwrapped {
  const own: string[] = [];
  const commands: string[][] = [];
  let current = own;
  for (const arg of args) {
    if (current === own && /^-(exec|ok)(dir)?$/.test(arg)) {
      current = [];
      commands.push(current);
    } else if (arg === ";" || arg === "+") current = own;
    else current.push(arg.replaceAll("{}", UNKNOWN));
  }
  return { own, commands };
}
