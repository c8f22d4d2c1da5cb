import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import type { GitPlace } from "../../git/git.ts";
import { plainFiles, readFiles } from "../../git/tree-files.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { isCredentialFile } from "../../secrets/variables.ts";

const LIMITS = { files: 600, file: 256 * 1024, total: 8 * 1024 * 1024 };
const LEFT_OUT = [
  // Other people's code.
  /(^|\/)(node_modules|vendor|third_party)\//i,
  // What is hidden may hold a secret, or have an agent start programs. The few that are kept say how to run things.
  /(^|\/)\.(?!(env\.(example|sample)|nvmrc|[a-z]+-versions?)$)/i,
  /(^|\/)secrets?([./_-]|$)|\.(env|tfvars|tfstate)$/i,
];
/** A line that gives a password as it is, in no form that the redactor could know. */
const PASSWORD_LINE =
  /^.*?(passw(or)?d|secret|token|api_?key)["']? *[:=] *(["'][^"'$\s]{4,200}["']|[^\s"'$.(]{4,200}$).*/gim;

/** The text files of a tree that hold no secret, those nearest the top first. */
export async function extractOf(
  place: GitPlace,
  tree: string,
  redactor: Redactor,
  guardedPaths: string[],
): Promise<Map<string, string>> {
  const depth = (path: string): number => path.split("/").length;
  let room = LIMITS.total;
  const chosen = (await plainFiles(place, tree))
    .filter(
      ({ path, bytes }) =>
        bytes <= LIMITS.file &&
        !LEFT_OUT.some((pattern) => pattern.test(path)) &&
        !isCredentialFile(basename(path)) &&
        !redactor.finds(path),
    )
    .filter(({ path }) => !guardedPaths.includes(basename(path).toLowerCase()))
    .sort((a, b) => depth(a.path) - depth(b.path))
    .slice(0, LIMITS.files)
    .filter(({ bytes }) => {
      room -= bytes;
      return room >= 0;
    });
  const contents = await readFiles(place, chosen);
  return new Map(
    contents.flatMap((content, position) => {
      const isPlain = isUtf8(content) && !content.includes(0) && !redactor.finds(content.toString());
      return isPlain
        ? [
            [
              chosen[position]?.path ?? "",
              content.toString().replace(PASSWORD_LINE, "[a line with a secret is left out]"),
            ] as const,
          ]
        : [];
    }),
  );
}
