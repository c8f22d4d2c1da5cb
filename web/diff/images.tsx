import type { ReactNode } from "react";
import { useEffect, useState } from "react";
import { useGet } from "../api/queries.ts";
import { fromBase64 } from "../ui/download.ts";
import { Refusal } from "../ui/status.tsx";

const SIDES = ["Before", "After"];

/** A changed image as it was and as it is. */
export function Images({ task, ids }: { task: string; ids: (string | null)[] }): ReactNode {
  return (
    <div className="images">
      {ids.map((blob, side) => blob && <Side key={blob} {...{ task, blob }} label={SIDES[side] ?? ""} />)}
    </div>
  );
}

function Side({ task, blob, label }: { task: string; blob: string; label: string }): ReactNode {
  const { data, error } = useGet("GET /tasks/{task}/images/{blob}", { task, blob }, { staleTime: "static" });
  const [address, setAddress] = useState<string>();
  const [size, setSize] = useState("");
  useEffect(() => {
    if (!data) return;
    // With this type, a tab that is opened on the address downloads the file and never runs it as a page.
    const url = URL.createObjectURL(new Blob([fromBase64(data.content)], { type: "application/octet-stream" }));
    setAddress(url);
    return () => URL.revokeObjectURL(url);
  }, [data]);
  return (
    <figure>
      <figcaption className="muted">{[label, size].filter(Boolean).join(" · ")}</figcaption>
      <Refusal error={error} />
      {address && (
        <img
          src={address}
          alt={label}
          onLoad={({ currentTarget: image }) => setSize(`${image.naturalWidth} × ${image.naturalHeight}`)}
          onError={() => setSize("not a readable image")}
        />
      )}
    </figure>
  );
}
