import { execFileSync } from "node:child_process";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import type { Service } from "./internet.ts";

export const MIRROR_URL = "https://packages.company.example/npm/";
export const MIRROR_TOKEN = "made-up-mirror-token";

/** The company's npm mirror. It wants its token, and has one package: `answer`, which exports 42. */
export const mirror: Service = ({ address, credential }) => {
  if (!`https://${address}`.startsWith(MIRROR_URL)) return undefined;
  if (credential !== MIRROR_TOKEN) return { status: 401, body: { error: "Sign in." } };
  const manifest = { name: "answer", version: "1.0.0" };
  if (address.endsWith("/answer")) {
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${MIRROR_URL}answer.tgz` } } };
    return { body: { name: "answer", "dist-tags": { latest: "1.0.0" }, versions } };
  }
  if (!address.endsWith("/answer.tgz")) return { status: 404, body: { error: "Not found." } };
  const cwd = scratchFolder();
  writeFiles(cwd, { "package/package.json": JSON.stringify(manifest), "package/index.js": "module.exports = 42;\n" });
  return { body: execFileSync("tar", ["-cz", "package"], { cwd }) };
};
