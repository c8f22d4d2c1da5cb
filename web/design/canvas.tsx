import { useQuery } from "@tanstack/react-query";
import { Download, ExternalLink, Frame, Monitor, Smartphone, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Design } from "../../src/model/design.ts";
import { safeLine } from "../../src/model/wording.ts";
import { isDevice } from "../api/access.tsx";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { Button, Empty, IconButton, Select } from "../ui/controls.tsx";
import { download, fromBase64 } from "../ui/download.ts";
import { useSearchParams } from "../ui/search-params.ts";
import { Refusal } from "../ui/status.tsx";

/** The newest revision, or the one that the address names. The page is on another origin, so it cannot reach the board. */
export function Canvas({ design: { id, revisions, revision: newest, outcome, url } }: { design: Design }): ReactNode {
  const [params, setParams] = useSearchParams();
  const [narrow, setNarrow] = useState(false);
  const revision = revisions[Number(params.get("revision")) - 1]?.number ?? newest;
  // A canvas that nobody looks at ends by itself, and is started again here.
  const { error } = useQuery({
    queryKey: ["canvas", id, revision],
    queryFn: () => call("POST /designs/{design}/canvas", { design: id }),
    enabled: newest !== null && url === null && !isDevice(),
    gcTime: 0,
  });
  const restore = useAction(() =>
    call("POST /designs/{design}/restore", { design: id, revision: revision ?? 0 }).then(() => setParams({})),
  );
  const save = useAction(async () => {
    const { zip } = await call("GET /designs/{design}/export", { design: id, revision: revision ?? 0 });
    download(`design-${id}-${revision}.zip`, fromBase64(zip));
  });
  if (revision === null) {
    return (
      <div className="canvas">
        <Empty icon={Frame} title={outcome ? "No revision yet" : "The first revision is on its way"}>
          <p>A page appears here once the agent has opened its finished work in the browser.</p>
        </Empty>
      </div>
    );
  }
  const address = url && !isDevice() && new URL(`../${revision}/`, url).href;
  return (
    <section className="canvas" aria-label="Canvas">
      <div className="canvas-bar">
        <Select
          aria-label="Revision"
          value={revision}
          onChange={(number) => setParams(Number(number) === newest ? {} : { revision: number }, { replace: true })}
          choices={revisions
            .toReversed()
            .map(({ number, title }) => ({ value: String(number), label: `${number} · ${safeLine(title)}` }))}
        />
        {revision !== newest && (
          <Button
            needs="work"
            icon={Undo2}
            disabled={outcome === null}
            pending={restore.pending}
            onClick={() => restore.run()}
          >
            Restore
          </Button>
        )}
        <IconButton
          label={narrow ? "Show it wide" : "Show it at phone width"}
          icon={narrow ? Monitor : Smartphone}
          onClick={() => setNarrow(!narrow)}
        />
        <IconButton label="Export as a ZIP file" icon={Download} pending={save.pending} onClick={() => save.run()} />
        {address && (
          <a
            className="button"
            data-look="quiet"
            data-square
            href={address}
            target="_blank"
            rel="noreferrer"
            title="Open in a tab"
          >
            <ExternalLink />
            <span className="unseen">Open in a tab</span>
          </a>
        )}
      </div>
      <Refusal error={error} />
      {isDevice() && <Empty icon={Frame} title="The canvas is shown only on Belay's own machine" />}
      {address && (
        <iframe
          key={address}
          title={`Revision ${revision}`}
          src={address}
          data-narrow={narrow || undefined}
          sandbox="allow-scripts allow-forms allow-modals allow-same-origin"
        />
      )}
    </section>
  );
}
