import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { linkRefusal } from "../api/client.ts";
import { useCell } from "../ui/cell.ts";
import { Empty } from "../ui/controls.tsx";
import { Notice } from "../ui/status.tsx";

/** Says how to get in. Only the address for devices has TLS. */
export function LockedOut(): ReactNode {
  const refusal = useCell(linkRefusal);
  return (
    <main className="alone">
      {location.protocol === "https:" ? (
        <Empty icon={KeyRound} title="This device is not paired">
          {refusal?.code === "too-many-guesses" ? (
            <Notice tone="warn" message={refusal.message} hint={refusal.hint} />
          ) : (
            refusal && <Notice tone="warn" message="That code has expired, or was used already." />
          )}
          <p>
            Run <code>belay pair</code> on Belay's own machine, or open Devices on its board. Then scan the code with
            this device.
          </p>
        </Empty>
      ) : (
        <Empty icon={KeyRound} title="This browser has no token for the board">
          <p>
            Run <code>belay board</code>, and open the whole address that it prints.
          </p>
        </Empty>
      )}
    </main>
  );
}
