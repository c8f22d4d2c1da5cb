import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { bubblewrapFix } from "./bubblewrap-fix.ts";

const UID_MAP = "bwrap: setting up uid map: Permission denied";

it.for([
  { complaint: "spawn bwrap ENOENT", restricted: true, fix: "apt install" },
  { complaint: UID_MAP, restricted: true, fix: "AppArmor" },
  { complaint: "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", restricted: true, fix: "AppArmor" },
  { complaint: "bwrap: No permissions to create new namespace", restricted: false, fix: "the kernel" },
  { complaint: "bwrap: Can't mount on symlink destination /run/a", restricted: true, fix: "names a path" },
  { complaint: "Error: ENOENT: no such file or directory", restricted: true, fix: "names a path" },
])("answers $complaint with $fix alone", ({ complaint, restricted, fix }) => {
  const hint = bubblewrapFix(complaint, restricted, false);
  expect(["apt install", "AppArmor", "the kernel", "names a path"].filter((one) => hint.includes(one))).toEqual([fix]);
});

it("gives the same AppArmor profile as the manual", () => {
  const [profile] = /'abi .*'/.exec(bubblewrapFix(UID_MAP, true, false)) ?? ["no profile"];
  expect(readFileSync("docs/sandbox.md", "utf8")).toContain(profile);
});

it("gives a container the flags that it lacks", () => {
  expect(bubblewrapFix(UID_MAP, true, true)).toContain("--security-opt seccomp=unconfined --security-opt apparmor=");
});
