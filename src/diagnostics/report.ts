// What a bug report needs. It is built from a list of what may be in it, so nothing of the user's has to be found and masked.

import { writeFileSync } from "node:fs";
import { arch, platform, release } from "node:os";
import { join } from "node:path";
import { BelayError, errorCode, type Health } from "../model/error.ts";
import { isObject, parseJson } from "../model/json.ts";
import { VERSION } from "../model/version.ts";
import { entriesOf, readSmallText } from "../process/paths.ts";
import { type LoggedError, logsFolder } from "./log.ts";

const REPORTED_ERRORS = 50;

/** One thing that `doctor` has looked at. */
export interface Diagnosis extends Health {
  name: string;
  code?: string;
  version?: string | undefined;
}

export function writeReport(file: string, home: string, diagnoses: Diagnosis[]): void {
  const report = {
    belay: VERSION,
    node: process.version,
    system: `${platform()} ${release()} ${arch()}`,
    findings: diagnoses.map(({ name, status, code, version }) => ({ name, status, code, version })),
    errors: loggedErrors(home)
      .slice(-REPORTED_ERRORS)
      .map(({ at, during, errors }) => ({
        at,
        during,
        errors: errors.map(({ name, code, stack }) => ({ name, code, stack: stack.map(withoutFolders) })),
      })),
  };
  try {
    writeFileSync(file, `${JSON.stringify(report, null, 1)}\n`);
  } catch (cause) {
    throw new BelayError("bad-file", `${file} cannot be written (${errorCode(cause)}).`, "check the path.", { cause });
  }
}

/** Oldest first. */
function loggedErrors(home: string): LoggedError[] {
  return entriesOf(logsFolder(home))
    .flatMap(({ name }) => readSmallText(join(logsFolder(home), name)).split("\n"))
    .map(parseJson)
    .filter((record): record is LoggedError => isObject(record) && Array.isArray(record.errors))
    .sort((a, b) => a.at.localeCompare(b.at));
}

function withoutFolders(frame: string): string {
  return frame.replace(/(file:)?\/.*\//, "");
}
