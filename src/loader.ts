#!/usr/bin/env node
// Starts the bundle of its own name in programs/, with the bytecode that an earlier start left beside it. That halves
// the time to start. Node 22 has `enableCompileCache` for this.
import { accessSync, constants, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";

const filename = join(__dirname, "programs", basename(__filename));
// Only what has run is compiled, so each command has its own.
const cache = `${filename}.${/^[a-z]+$/.exec(process.argv[2] ?? "") ?? "all"}.v8`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });

function keep(exitCode: number): void {
  if (exitCode !== 0) return;
  const draft = `${cache}.${process.pid}`;
  try {
    accessSync(dirname(cache), constants.W_OK);
    writeFileSync(draft, script.createCachedData(), { flush: true });
    renameSync(draft, cache);
  } catch {
    // The package is read-only, or the disk is full.
    if (existsSync(draft)) rmSync(draft);
  }
}

if (!cachedData || script.cachedDataRejected) process.once("exit", keep);
script.runInThisContext()(require, __filename);
