import { type ReactNode, useEffect, useState } from "react";
import type { Pairing } from "../../src/model/device.ts";
import { HOW_TO_PAIR } from "../../src/model/device.ts";
import { useAction } from "../api/action.ts";
import { call } from "../api/client.ts";
import { TextField, Tick } from "../ui/controls.tsx";
import { ActionModal, Modal } from "../ui/dialog.tsx";
import { Notice } from "../ui/status.tsx";
import { QrCode } from "./qr-code.tsx";

const TITLE = "Pair a device";

export function PairDialog({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState("phone");
  const [readOnly, setReadOnly] = useState(false);
  const [pairing, setPairing] = useState<Pairing | "expired">();
  const action = useAction(async () => setPairing(await call("POST /pairings", { name, readOnly })), "inline");
  useEffect(() => {
    if (typeof pairing !== "object") return;
    const timer = setTimeout(() => setPairing("expired"), Date.parse(pairing.expiresAt) - Date.now());
    return () => clearTimeout(timer);
  }, [pairing]);
  if (typeof pairing === "object")
    return (
      <Modal title={TITLE} onClose={onClose}>
        <div className="stack">
          {!pairing.isServed && (
            <Notice tone="warn" message="The board does not listen for devices yet." hint="restart `belay board`." />
          )}
          <p>{HOW_TO_PAIR}</p>
          <QrCode text={pairing.url} label="The pairing link as a QR code" />
          <code className="muted">{pairing.url}</code>
        </div>
      </Modal>
    );
  return (
    <ActionModal title={TITLE} verb="Show the code" {...{ action, onClose }}>
      {pairing === "expired" && <Notice tone="warn" message="That code has expired." />}
      <TextField label="Name" required value={name} onChange={setName} />
      <Tick checked={readOnly} onChange={setReadOnly}>
        Let it read, and change nothing
      </Tick>
    </ActionModal>
  );
}
