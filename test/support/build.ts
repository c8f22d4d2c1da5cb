import { execFileSync } from "node:child_process";

/** Tests drive the built CLI, and even the library starts the built supervisor. */
export default function build(): void {
  // `.ci/run` has built it already.
  if (process.env.BELAY_TEST_BUILT) return;
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
}
