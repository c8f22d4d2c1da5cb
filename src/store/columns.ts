/** What SQLite is given for a value. */
export function toColumn(value: unknown): unknown {
  if (typeof value === "boolean") return Number(value);
  // The binding cuts a string short at a NUL, so such a string is stored as its bytes.
  if (typeof value === "string") return value.includes("\0") ? Buffer.from(value) : value;
  return typeof value === "object" && value !== null && !Buffer.isBuffer(value) ? JSON.stringify(value) : value;
}

/** The reverse of `toColumn`, by the type that the column was declared with. Booleans stay numbers. */
export function fromColumn(value: unknown, type: string | null): unknown {
  if (typeof value === "string") return type === "JSON TEXT" ? JSON.parse(value) : value;
  if (!(value instanceof Uint8Array)) return value;
  const bytes = Buffer.from(value.buffer, value.byteOffset, value.byteLength);
  return type === "TEXT" ? bytes.toString() : bytes;
}
