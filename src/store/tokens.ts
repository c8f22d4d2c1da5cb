// Workers' tokens. Only their digests are kept.

import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { step } from "../model/step.ts";
import { newSecret } from "../secrets/tokens.ts";
import type { Store } from "./store.ts";

export function issueToken(store: Store): { id: string; token: string } {
  const id = newId(6);
  const token = newSecret();
  store.commit(() => store.insert("tokens", { id, digest: digest({ token }), issuedAt: new Date().toISOString() }));
  return { id, token };
}

/** The id of a token that is in force. */
export function recogniseToken(store: Store, token: string): string | undefined {
  return store.get<{ id: string }>("SELECT id FROM tokens WHERE digest = ? AND NOT revoked", digest({ token }))?.id;
}

export function validTokens(store: Store): { id: string; issuedAt: string }[] {
  return store.all("SELECT id, issuedAt FROM tokens WHERE NOT revoked ORDER BY issuedAt");
}

/** `reference` is a token's id, or the name of a worker that uses it. Returns the id. */
export function revokeToken(store: Store, reference: string): string {
  const sql =
    "UPDATE tokens SET revoked = 1 WHERE id = coalesce((SELECT token FROM workers WHERE name = ?), ?) RETURNING id";
  const id = store.commit(() => store.get<{ id: string }>(sql, reference, reference.toLowerCase())?.id);
  if (id) return id;
  throw new BelayError("unknown-token", `There is no token or worker "${reference}".`, "list them.", {
    next: step("workers"),
  });
}
