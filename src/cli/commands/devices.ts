import { styleText } from "node:util";
import { renderUnicodeCompact } from "uqr";
import * as z from "zod";
import { type Devices, HOW_TO_PAIR } from "../../model/device.ts";
import { formatTime } from "../../model/wording.ts";
import * as operations from "../../operations/devices.ts";
import { option } from "../../operations/fields.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { note, print, warn } from "../output.ts";
import { titled } from "../text.ts";

export const pair = command({
  ...basedOn(operations.pair),
  group: "Set up",
  async action(input, flags) {
    const pairing = await (await connect()).call("pair", input);
    const code = await print(flags, pairing, ({ url }) => `${renderCode(url)}\n${url}`);
    note(HOW_TO_PAIR);
    if (!pairing.isServed) warn("No board listens for devices yet. Start `belay board`, or restart it.");
    return code;
  },
});

export const devices = command({
  summary: "List the paired devices, or revoke one",
  group: "Set up",
  own: { revoke: option(z.string(), "device", "end the access of the one with this name or id") },
  async action(_, { revoke, ...flags }) {
    const belay = await connect();
    if (revoke === undefined) return print(flags, await belay.call("devices", {}), renderDevices);
    return print(flags, await belay.call("revokeDevice", { device: revoke }), ({ name }) => `${name} is revoked.`);
  },
});

/** The blocks are the code's light parts, so a terminal with a light theme needs the colours. */
function renderCode(url: string): string {
  const code = renderUnicodeCompact(url, { border: 2 });
  if (!process.stdout.isTTY || process.env.NO_COLOR) return code;
  return code.replace(/.+/g, (line) => styleText(["whiteBright", "bgBlack"], line));
}

function renderDevices({ devices }: Devices): string {
  if (devices.length === 0) return "No device is paired. `belay pair` pairs one.";
  return titled(
    ["ID", "NAME", "ACCESS", "PAIRED", "LAST SEEN"],
    devices.map(({ id, name, readOnly, pairedAt, seenAt }) => [
      id,
      name,
      readOnly ? "read-only" : "read and act",
      formatTime(pairedAt),
      formatTime(seenAt),
    ]),
  );
}
