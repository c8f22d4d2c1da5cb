import type { Vendor } from "../forge.ts";
import { Connection } from "./connection.ts";
import { Gitea } from "./forge.ts";

const TEMPLATE_FOLDERS = ["", ".forgejo/", ".gitea/", ".github/", "docs/"];

/** Also Forgejo, which has the same API. */
export const gitea: Vendor = {
  name: "Gitea",
  serves: async (host) => host === "codeberg.org" || host === "gitea.com",
  templates: TEMPLATE_FOLDERS.map((folder) => `${folder}pull_request_template.md`),
  connect: (host, signal) => new Gitea(new Connection(host, signal)),
};
