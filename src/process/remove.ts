import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { errorCode } from "../model/error.ts";

/** Removes a folder that programs have written to. Some leave read-only folders, as Go does in its cache. */
export function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    if (!["EACCES", "EPERM", "ENOTEMPTY"].includes(errorCode(error) ?? "")) throw error;
    execFileSync("/bin/chmod", ["-R", "u+rwX", path], { stdio: "ignore" });
    rmSync(path, { recursive: true, force: true });
  }
}
