import { Check, Folder, MessageSquare } from "lucide-react";
import { memo, type ReactNode } from "react";
import type { ChangedFile } from "../../src/model/diff.ts";
import { safeLine } from "../../src/model/wording.ts";

interface TreeProps {
  /** In tree order. */
  files: ChangedFile[];
  current: string | undefined;
  /** The paths that have a comment or a finding. */
  noted: string[];
  onChoose(path: string): void;
}

export const FileTree = memo(function FileTree(props: TreeProps): ReactNode {
  return (
    <nav className="file-tree" aria-label="Changed files">
      <Branch {...props} prefix="" />
    </nav>
  );
});

function Branch({ prefix, files, ...rest }: TreeProps & { prefix: string }): ReactNode {
  const entries = Map.groupBy(files, ({ path }) => /^[^/]*\/?/.exec(path.slice(prefix.length))?.[0] ?? "");
  return (
    <ul>
      {[...entries].map(([name, inside]) => {
        const [{ path, status, viewed }] = inside as [ChangedFile];
        if (name.endsWith("/")) {
          const folder = sharedFolder(inside);
          return (
            <li key={name}>
              <details open>
                <summary>
                  <Folder />
                  <span className="clip">{safeLine(folder.slice(prefix.length, -1))}</span>
                </summary>
                <Branch {...rest} prefix={folder} files={inside} />
              </details>
            </li>
          );
        }
        return (
          <li key={name}>
            <button
              type="button"
              title={`${safeLine(path)} (${status})`}
              aria-current={path === rest.current}
              data-viewed={viewed || undefined}
              onClick={() => rest.onChoose(path)}
            >
              <span className="letter" data-status={status}>
                {status[0]?.toUpperCase()}
              </span>
              <span className="clip">{safeLine(name)}</span>
              {rest.noted.includes(path) && <MessageSquare role="img" aria-label="has notes" />}
              {viewed && <Check role="img" aria-label="viewed" />}
            </button>
          </li>
        );
      })}
    </ul>
  );
}

/** A chain of folders with nothing else in them takes one row. */
function sharedFolder(files: ChangedFile[]): string {
  let folder = files[0]?.path ?? "";
  do folder = folder.replace(/[^/]*\/?$/, "");
  while (!files.every(({ path }) => path.startsWith(folder)));
  return folder;
}
