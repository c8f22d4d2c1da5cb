// A loopback mirror for five package managers. Its packages are real ones, from Debian and from this project's own
// dependencies, each packed as its registry would serve it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { zipSync } from "fflate";
import { onTestFinished } from "vitest";
import { filesUnder, scratchFolder, writeFiles } from "../../support/scratch.ts";

export const PACKAGES_PORT = 4873;
const PACKAGES_URL = `http://127.0.0.1:${PACKAGES_PORT}`;

const NPM = fileURLToPath(new URL("../../../node_modules/fastest-levenshtein", import.meta.url));
const WHEELS = "/usr/share/python-wheels";
const GO = "/usr/share/gocode/src/github.com/google/uuid";
const CRATES = "/usr/share/cargo/registry";
const MAVEN = "/usr/share/maven-repo";

/** Why the mirror cannot be filled, if it cannot. */
export function whyNoPackages(): string | undefined {
  const has = (folder: string, start: string) =>
    existsSync(folder) && readdirSync(folder).some((name) => name.startsWith(start));
  const plugins = ["compiler", "resources", "surefire"].map(
    (name) => `${MAVEN}/org/apache/maven/plugins/maven-${name}-plugin`,
  );
  if (has(WHEELS, "wheel-") && has(CRATES, "itoa-") && [GO, `${MAVEN}/junit`, ...plugins].every(existsSync))
    return undefined;
  return "the mirror's packages are missing: CONTRIBUTING.md lists the Debian packages";
}

const hash = (algorithm: string, content: Buffer, encoding: "hex" | "base64" = "hex") =>
  createHash(algorithm).update(content).digest(encoding);

function tarOf(source: string, name: string): Buffer {
  const cwd = scratchFolder();
  cpSync(source, join(cwd, name), { recursive: true });
  return execFileSync("tar", ["-cz", name], { cwd });
}

function npm(): Record<string, Buffer | string> {
  const { name, version } = JSON.parse(readFileSync(join(NPM, "package.json"), "utf8"));
  const tarball = tarOf(NPM, "package");
  const path = `npm/${name}/-/${name}-${version}.tgz`;
  const dist = {
    tarball: `${PACKAGES_URL}/${path}`,
    integrity: `sha512-${hash("sha512", tarball, "base64")}`,
    shasum: hash("sha1", tarball),
  };
  const versions = { [version]: { name, version, dist } };
  const time = { modified: "2022-08-02T00:00:00Z", [version]: "2022-08-02T00:00:00Z" };
  return {
    [path]: tarball,
    [`npm/${name}`]: JSON.stringify({ name, "dist-tags": { latest: version }, versions, time }),
  };
}

function python(): Record<string, Buffer | string> {
  const pages = readdirSync(WHEELS).flatMap((file) => {
    const wheel = readFileSync(join(WHEELS, file));
    const link = `<a href="/wheels/${file}#sha256=${hash("sha256", wheel)}">${file}</a>`;
    return [
      [`wheels/${file}`, wheel],
      [`simple/${file.split("-")[0]}/`, `<!DOCTYPE html><html><body>${link}</body></html>`],
    ];
  });
  return Object.fromEntries(pages);
}

function go(): Record<string, Buffer | string> {
  const files = filesUnder(GO).map((file) => [
    `github.com/google/uuid@v1.3.0${file.slice(GO.length)}`,
    readFileSync(file),
  ]);
  const at = "go/github.com/google/uuid/@v";
  return {
    [`${at}/list`]: "v1.3.0\n",
    [`${at}/v1.3.0.info`]: '{"Version":"v1.3.0"}',
    [`${at}/v1.3.0.mod`]: readFileSync(join(GO, "go.mod")),
    [`${at}/v1.3.0.zip`]: Buffer.from(zipSync(Object.fromEntries(files))),
  };
}

function cargo(): Record<string, Buffer | string> {
  const folder = readdirSync(CRATES).find((name) => name.startsWith("itoa-"));
  const vers = folder.slice("itoa-".length);
  const crate = tarOf(join(CRATES, folder), folder);
  return {
    "cargo/config.json": JSON.stringify({ dl: `${PACKAGES_URL}/crates/{crate}-{version}.crate` }),
    "cargo/it/oa/itoa": JSON.stringify({
      name: "itoa",
      vers,
      deps: [],
      cksum: hash("sha256", crate),
      features: {},
      yanked: false,
    }),
    [`crates/${folder}.crate`]: crate,
  };
}

/** The version that Debian has of a Maven plugin. */
export function pluginVersion(name: string): string {
  return readdirSync(`${MAVEN}/org/apache/maven/plugins/maven-${name}-plugin`).find((version) =>
    /^\d[\d.]*$/.test(version),
  );
}

/** `downloads` are the archives that were fetched so far. */
export async function startPackageMirror() {
  const files = { ...npm(), ...python(), ...go(), ...cargo() };
  const downloads: string[] = [];
  const server = createServer(({ url, method }, response) => {
    const path = decodeURIComponent(url.slice(1).split("?")[0]);
    const onDisk = path.startsWith("maven/") && join(MAVEN, path.slice("maven/".length));
    const body =
      files[path] ?? (onDisk && statSync(onDisk, { throwIfNoEntry: false })?.isFile() && readFileSync(onDisk));
    if (!body) return void response.writeHead(404).end();
    const isArchive = /\.(tgz|whl|zip|crate|jar)$/.test(path);
    if (isArchive && method === "GET") downloads.push(path);
    const type = isArchive ? "application/octet-stream" : path.startsWith("simple/") ? "text/html" : "application/json";
    const headers = { "content-type": type, "content-length": body.length, date: new Date().toUTCString() };
    response
      .writeHead(200, { ...headers, ...(isArchive && { "cache-control": "max-age=31536000, immutable" }) })
      .end(body);
  });
  const socketPath = join(scratchFolder(), "packages.sock");
  await once(server.listen(socketPath), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { socketPath, downloads };
}

/** Points each of the user's package managers at the mirror, in its own settings. */
export function useMirror(home: string): void {
  writeFiles(home, {
    ".npmrc": `registry=${PACKAGES_URL}/npm/\naudit=false\nupdate-notifier=false\n`,
    ".yarnrc": `registry "${PACKAGES_URL}/npm/"\ndisable-self-update-check true\n`,
    ".config/pip/pip.conf": `[global]\nindex-url = ${PACKAGES_URL}/simple/\ntrusted-host = 127.0.0.1\ndisable-pip-version-check = true\n`,
    ".config/uv/uv.toml": `index-url = "${PACKAGES_URL}/simple/"\n`,
    ".config/go/env": `GOPROXY=${PACKAGES_URL}/go\nGONOSUMDB=*\nGOFLAGS=-modcacherw\n`,
    ".cargo/config.toml": `[source.crates-io]\nreplace-with = "company"\n[source.company]\nregistry = "sparse+${PACKAGES_URL}/cargo/"\n`,
    ".m2/settings.xml": `<settings>
  <servers><server><id>releases</id><username>dev</username><password>made-up-maven-password</password></server></servers>
  <mirrors><mirror><id>company</id><mirrorOf>*</mirrorOf><url>${PACKAGES_URL}/maven/</url></mirror></mirrors>
</settings>`,
  });
}
