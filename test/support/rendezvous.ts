/** A shell command that waits until a file of this name is in `folder`. */
export const awaiting = (folder: string, name: string): string =>
  `until test -e "${folder}/${name}"; do sleep 0.02; done`;

/** One of two shell commands, of which neither ends unless the other has begun. */
export const meet = (folder: string, own: string, other: string): string =>
  `touch "${folder}/${own}"; ${awaiting(folder, other)}`;
