// Paired devices, and the codes that pair them. Of a code or a token only the digest is kept.

import { CODE_MINUTES, type Device } from "../model/device.ts";
import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { newSecret } from "../secrets/tokens.ts";
import type { Store } from "./store.ts";

/** So that reading the board is not a write each time. */
const SEEN_MS = 60_000;
const COLUMNS = "id, name, readOnly, pairedAt, seenAt";

type Terms = Pick<Device, "name" | "readOnly">;
type Row = Omit<Device, "readOnly"> & { readOnly: 0 | 1 };

const toDevice = (row: Row): Device => ({ ...row, readOnly: row.readOnly === 1 });

/** It withdraws any earlier code, which may have been shown by mistake. */
export function issueCode(store: Store, { name, readOnly }: Terms): { code: string; expiresAt: string } {
  const code = newSecret();
  const expiresAt = new Date(Date.now() + CODE_MINUTES * 60_000).toISOString();
  store.commit(() => {
    store.run("DELETE FROM pairings");
    store.insert("pairings", { digest: digest({ code }), name, readOnly: Number(readOnly), expiresAt });
  });
  return { code, expiresAt };
}

/** Spends a code, and returns the new device's token. Of two who bring the same code, one gets it. */
export function redeemCode(store: Store, code: string, earlierToken = ""): string | undefined {
  const now = new Date().toISOString();
  const valid = "FROM pairings WHERE digest = ? AND expiresAt > ?";
  // A stranger's guess takes no write lock.
  if (!store.get(`SELECT 1 ${valid}`, digest({ code }), now)) return undefined;
  return store.commit(() => {
    const terms = store.get<Pick<Row, keyof Terms>>(`DELETE ${valid} RETURNING name, readOnly`, digest({ code }), now);
    if (!terms) return undefined;
    store.run("DELETE FROM devices WHERE digest = ?", digest({ token: earlierToken }));
    const token = newSecret();
    store.insert("devices", {
      id: newId(6),
      name: unusedName(store, terms.name),
      readOnly: terms.readOnly,
      digest: digest({ token }),
      pairedAt: now,
      seenAt: now,
    });
    return token;
  });
}

/** The journal names a device, so no two share a name. */
function unusedName(store: Store, wanted: string): string {
  const taken = new Set(allDevices(store).map(({ name }) => name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return name;
}

/** The device that has this token, which is noted as seen. */
export function recogniseDevice(store: Store, token: string): Device | undefined {
  const row = store.get<Row>(`SELECT ${COLUMNS} FROM devices WHERE digest = ?`, digest({ token }));
  if (row && Date.now() - Date.parse(row.seenAt) > SEEN_MS)
    store.write(() => store.update("devices", row.id, { seenAt: new Date().toISOString() }));
  return row && toDevice(row);
}

export function isPaired(store: Store, id: string): boolean {
  return store.get("SELECT 1 FROM devices WHERE id = ?", id) !== undefined;
}

export function allDevices(store: Store): Device[] {
  return store.all<Row>(`SELECT ${COLUMNS} FROM devices ORDER BY pairedAt`).map(toDevice);
}

/** `reference` is a device's id or its name. */
export function removeDevice(store: Store, reference: string): Device {
  const id = "coalesce((SELECT id FROM devices WHERE id = ?), (SELECT id FROM devices WHERE name = ?))";
  const sql = `DELETE FROM devices WHERE id = ${id} RETURNING ${COLUMNS}`;
  const row = store.commit(() => store.get<Row>(sql, reference, reference));
  if (row) return toDevice(row);
  throw new BelayError(
    "unknown-device",
    `There is no device "${reference}".`,
    "give the name or the id of a paired one.",
  );
}
