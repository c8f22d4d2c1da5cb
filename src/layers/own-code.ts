// Some installers copy the project's own code among its dependencies. Checks would run that copy in place of the task's.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type Cache, mavenRepository } from "../environment/ecosystems.ts";
import { contains, entriesOf, isDirect, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";

const LOCAL_PACKAGE = /"((?:@[\w.-]+\/)?\w[\w.-]*)"\s*:\s*"(?:file:|\.\.?\/)(?![^"]*\.(?:tgz|tar\.gz)")/g;
/** The parts of a POM that name other artifacts. */
const MAVEN_REFERENCES = /<(dependency|plugin|extension|relocation)>.*?<\/\1>/gs;
/** With these, an installer would take the folder for complete. */
const STAMP = /^(\.yarn-integrity|\.package-lock\.json|\.pnpm-workspace-state.*)$/;

/** Removes those copies from a copy of the user's dependencies. `files` are the checkout's tracked ones. */
export function removeOwnCode(folder: string, checkout: string, files: string[]): void {
  if (basename(folder) === "node_modules") removeLocalPackages(folder, checkout, files);
  else
    for (const { name } of entriesOf(join(folder, "lib")))
      removeInstalled(folder, join("lib", name, "site-packages"), checkout);
}

/** Yarn 1 and pnpm copy a `file:` dependency. */
function removeLocalPackages(modules: string, checkout: string, files: string[]): void {
  const manifests = files.filter((name) => basename(name) === "package.json").map((name) => read(join(checkout, name)));
  const names = [...manifests.join().matchAll(LOCAL_PACKAGE)].map(([, name = ""]) => name);
  const stored = entriesOf(join(modules, ".pnpm")).flatMap(({ name }) =>
    /(^|@)file\+/.test(name) ? join(".pnpm", name) : [],
  );
  const copies = [...names, ...stored].filter(
    (name) => isDirect(modules, name) && ownStats(join(modules, name))?.isDirectory(),
  );
  if (copies.length === 0) return;
  const stamps = entriesOf(modules).flatMap(({ name }) => (STAMP.test(name) ? name : []));
  for (const name of [...copies, ...stamps, ...(stored.length > 0 ? [".pnpm/lock.yaml"] : [])])
    removeFolder(join(modules, name));
}

/** As `pip install .` leaves it. */
function removeInstalled(environment: string, path: string, checkout: string): void {
  const site = join(environment, path);
  const records = isDirect(environment, join(path, "any")) ? entriesOf(site) : [];
  for (const { name } of records.filter((entry) => entry.name.endsWith(".dist-info"))) {
    const origin = read(join(site, name, "direct_url.json"));
    const [, url = ""] = /"file:\/\/([^"]+)"/.exec(origin) ?? [];
    const isCopy = origin.includes('"dir_info"') && !/"editable": ?true/.test(origin);
    if (!isCopy || !contains(checkout, decodeURI(url))) continue;
    const installed = read(join(site, name, "RECORD")).match(/^[^./,"\n][^/,\n]*/gm) ?? [];
    for (const top of new Set(installed)) removeFolder(join(site, top));
  }
}

/** Where the user's `mvn install` has put the project's own modules. A sandbox starts with each of these folders empty. */
export function ownMavenCaches(checkout: string, files: string[]): Cache[] {
  const modules = files
    .filter((name) => basename(name) === "pom.xml")
    .flatMap((name) => moduleOf(join(checkout, name)) ?? []);
  return [...new Set(modules)].flatMap((module) => {
    const installed = read(join(mavenRepository(), module, "maven-metadata-local.xml"));
    const versions = new Set(installed.match(/(?<=<version>)\w[\w.+-]*(?=<)/g));
    return [...versions].map((version) => ({
      name: `maven-${module.replaceAll("/", "-")}-${version}`,
      path: join(mavenRepository(), module, version),
      builds: true,
      withheld: true,
    }));
  });
}

/** Its folder in a Maven repository. */
function moduleOf(pom: string): string | undefined {
  const text = read(pom).replace(/<!--.*?-->/gs, "");
  const [parent = ""] = /<parent>.*?<\/parent>/s.exec(text) ?? [];
  const own = text.replace(parent, "").replace(MAVEN_REFERENCES, "");
  const field = (part: string, name: string): string | undefined =>
    new RegExp(`<${name}>\\s*(\\w[\\w.-]*)\\s*<`).exec(part)?.[1];
  const group = field(own, "groupId") ?? field(parent, "groupId");
  const artifact = field(own, "artifactId");
  return group && artifact ? join(...group.split("."), artifact) : undefined;
}

function read(file: string): string {
  return ownStats(file)?.isFile() ? readFileSync(file, "utf8") : "";
}
