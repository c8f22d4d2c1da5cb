import { formatTime } from "../../src/model/wording.ts";
import "./devices.css";
import { QrCode, Smartphone } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Device } from "../../src/model/device.ts";
import { safeLine } from "../../src/model/wording.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { refresh, useGet } from "../api/queries.ts";
import { Button, Empty, PageHeader } from "../ui/controls.tsx";
import { Refusal } from "../ui/status.tsx";
import { toasts } from "../ui/toasts.tsx";
import { PairDialog } from "./pair-dialog.tsx";

const LOOK_MS = 2000;

export function Devices(): ReactNode {
  const { data, error } = useGet("GET /devices", {}, { refetchInterval: LOOK_MS });
  // The devices that there were when the dialog opened. It closes when another appears.
  const [before, setBefore] = useState<string[]>();
  const { url, devices = [] } = data ?? {};
  if (before && devices.some(({ id }) => !before.includes(id))) setBefore(undefined);
  return (
    <>
      <PageHeader title="Devices">
        {url && (
          <Button look="primary" icon={QrCode} onClick={() => setBefore(devices.map(({ id }) => id))}>
            Pair a device…
          </Button>
        )}
      </PageHeader>
      <Refusal error={error} />
      {data && devices.length === 0 && (
        <Empty icon={Smartphone} title="No device is paired">
          <Address url={data.url} />
        </Empty>
      )}
      {data && devices.length > 0 && (
        <div className="page">
          <div className="stack">
            <Address url={data.url} />
            <ul className="devices">
              {devices.map((device) => (
                <DeviceRow key={device.id} {...device} />
              ))}
            </ul>
          </div>
        </div>
      )}
      {before && <PairDialog onClose={() => setBefore(undefined)} />}
    </>
  );
}

function Address({ url }: { url: string | null }): ReactNode {
  return url ? (
    <p className="muted">
      At <code>{url}</code> a paired device can read, decide requests, follow up and deliver.
    </p>
  ) : (
    <p className="muted">
      Only this machine reaches the board. Name an address under <code>board.url</code> in your settings, and start the
      board again.
    </p>
  );
}

function DeviceRow({ id, name, readOnly, pairedAt, seenAt }: Device): ReactNode {
  const revoke = useAction(async () => {
    await call("DELETE /devices/{device}", { device: id });
    toasts.add({ title: `Revoked: ${safeLine(name)}` });
    await refresh(null, "GET /devices");
  });
  return (
    <li>
      <div>
        <b>{safeLine(name)}</b>
        <p className="muted">
          {readOnly && "Read-only · "}Paired {formatTime(pairedAt)} · Last seen {formatTime(seenAt)}
        </p>
      </div>
      <Button aria-label={`Revoke ${name}`} pending={revoke.pending} onClick={() => revoke.run()}>
        Revoke
      </Button>
    </li>
  );
}
