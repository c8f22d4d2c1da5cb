import type { Cluster } from "../model/cluster.ts";
import { issueToken, revokeToken } from "../store/tokens.ts";
import { viewCluster } from "../tasks/cluster.ts";
import { id } from "./fields.ts";
import { operation } from "./operation.ts";

export const workers = operation({
  summary: "Show the workers, and the remote runs that wait for one",
  input: {},
  right: "read",
  route: "GET /cluster",
  run: (_, store): Cluster => viewCluster(store),
});

export const issueWorkerToken = operation({
  summary: "Issue a worker's token",
  input: {},
  right: "administer",
  run: (_, store): { id: string; token: string } => issueToken(store),
});

export const revokeWorkerToken = operation({
  summary: "Revoke a token, by its id or its worker's name",
  input: { id },
  right: "administer",
  run: (input, store): { id: string } => ({ id: revokeToken(store, input.id) }),
});
