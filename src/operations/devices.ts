import * as z from "zod";
import { readHomeSettings } from "../config/home-settings.ts";
import type { Access, Device, Devices, Pairing } from "../model/device.ts";
import { BelayError } from "../model/error.ts";
import { portServing } from "../store/boards.ts";
import { allDevices, issueCode, removeDevice } from "../store/devices.ts";
import { flag, name, option } from "./fields.ts";
import { operation } from "./operation.ts";

const deviceName = z
  .string()
  .trim()
  .min(1)
  .max(60)
  .regex(/^[^\p{Cc}\p{Cf}]*$/u, "It must be one line of visible characters");

export const pair = operation({
  summary: "Pair a phone or another browser with the board",
  input: {
    name: option(deviceName, "name", "what the journal calls it (default: phone)"),
    readOnly: flag("let it read, and change nothing"),
  },
  right: "administer",
  route: "POST /pairings",
  secret: true,
  run({ name = "phone", readOnly = false }, store): Pairing {
    const { board, file } = readHomeSettings(store.home);
    if (!board.url)
      throw new BelayError(
        "no-address",
        "The board has no address that a device could reach.",
        `set \`board.url\` in ${file}, and start the board again.`,
      );
    const { code, expiresAt } = issueCode(store, { name, readOnly });
    return { url: `${board.url}/#pair=${code}`, expiresAt, isServed: portServing(store, "devices") !== undefined };
  },
});

export const devices = operation({
  summary: "List the paired devices",
  input: {},
  right: "administer",
  route: "GET /devices",
  run: (_, store): Devices => ({ url: readHomeSettings(store.home).board.url ?? null, devices: allDevices(store) }),
});

export const revokeDevice = operation({
  summary: "Revoke a device, by its id or its name",
  input: { device: name },
  right: "administer",
  route: "DELETE /devices/{device}",
  run: ({ device }, store): Device => removeDevice(store, device),
});

export const access = operation({
  summary: "Say who the caller is",
  input: {},
  right: "read",
  route: "GET /access",
  internal: true,
  run: ({ actor, isReadOnly = false }): Access => ({ actor, isReadOnly }),
});
