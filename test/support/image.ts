import { crc32, deflateSync } from "node:zlib";

/** A grey PNG of 64 by 64, because some agents drop a smaller image. */
export function png(grey = 128) {
  const side = 64;
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  const rows = Buffer.alloc((side + 1) * side).map((_, at) => (at % (side + 1) === 0 ? 0 : grey));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([number(side), number(side), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(rows)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
