import { createHash } from "node:crypto";
import canonicalize from "canonicalize";

/** SHA-256 of a value's RFC 8785 form, so that key order and spacing never matter. */
export function digest(value: object): string {
  return `sha256:${createHash("sha256")
    .update(canonicalize(value) ?? "")
    .digest("hex")}`;
}

/** The record with the digest of all its other fields. */
export function sealed<T extends object>(record: T): T & { digest: string } {
  return { ...record, digest: digest(record) };
}
