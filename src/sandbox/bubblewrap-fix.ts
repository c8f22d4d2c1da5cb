/** What to do about bubblewrap's complaint, worded to follow "hint:". */
export function bubblewrapFix(complaint: string): string {
  return complaint.includes("ENOENT")
    ? "install bubblewrap, as with `sudo apt install bubblewrap`"
    : "let bubblewrap create user namespaces, which AppArmor or a container may forbid (see docs/sandbox.md)";
}
