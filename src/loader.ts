#!/usr/bin/env node
// Starts the bundle of its own name in programs/, with the bytecode that an earlier start left beside it. That halves
// the time to start. Node 22 has `enableCompileCache` for this.
import { accessSync, constants, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";

/** Of the bundles, from the build. V8 takes bytecode for any source of the same length. */
declare const DIGEST: string;

const filename = join(__dirname, "programs", basename(__filename));
// V8 takes bytecode from another build of Node that has the same V8, and then crashes on it.
const node = `${process.version}-${statSync(process.execPath).size}`;
// Only what has run is compiled, so each command has its own, and only from a start that did its whole job.
const cache = `${filename}.${DIGEST}.${node}.${/^[a-z]+$/.exec(process.argv[2] ?? "") ?? "all"}.v8`;
const partial = process.argv.some((argument) => ["-h", "--help", "--dry-run"].includes(argument));
const cachedData = kept();
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });

function kept(): Buffer | undefined {
  try {
    return readFileSync(cache);
  } catch {
    // There is none yet, or it is another user's.
    return undefined;
  }
}

function keep(exitCode: number): void {
  if (exitCode !== 0 || partial) return;
  const draft = `${cache}.${process.pid}`;
  try {
    accessSync(dirname(cache), constants.W_OK);
    writeFileSync(draft, script.createCachedData(), { flush: true, mode: 0o644 });
    renameSync(draft, cache);
  } catch {
    // The package is read-only, or the disk is full.
    if (existsSync(draft)) rmSync(draft);
  }
}

if (!cachedData || script.cachedDataRejected) process.once("exit", keep);
script.runInThisContext()(module, require, __filename);
