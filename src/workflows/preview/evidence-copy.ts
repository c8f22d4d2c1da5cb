import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { plainFiles, readFiles } from "../../git/tree-files.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { isCredentialFile } from "../../secrets/variables.ts";

const LIMITS = { files: 600, file: 256 * 1024, total: 8 * 1024 * 1024 };
/** Other people's code, and the folders whose files would have an agent start programs. */
const LEFT_OUT = /(^|\/)(node_modules|vendor|third_party|\.[^/]+)\/|(^|\/)(\.mcp\.json|\.git[^/]*)$/i;

/** The text files of a tree that hold no secret, those nearest the top first. */
export async function evidenceOf(
  repository: Repository,
  tree: string,
  redactor: Redactor,
): Promise<Map<string, string>> {
  const depth = (path: string): number => path.split("/").length;
  let room = LIMITS.total;
  const chosen = (await plainFiles(repository, tree))
    .filter(
      ({ path, bytes }) =>
        bytes <= LIMITS.file && !LEFT_OUT.test(path) && !isCredentialFile(basename(path)) && !redactor.finds(path),
    )
    .sort((a, b) => depth(a.path) - depth(b.path))
    .slice(0, LIMITS.files)
    .filter(({ bytes }) => {
      room -= bytes;
      return room >= 0;
    });
  const contents = await readFiles(repository, chosen);
  return new Map(
    contents.flatMap((content, position) => {
      const isPlain = isUtf8(content) && !content.includes(0) && !redactor.finds(content.toString());
      return isPlain ? [[chosen[position]?.path ?? "", content.toString()] as const] : [];
    }),
  );
}
