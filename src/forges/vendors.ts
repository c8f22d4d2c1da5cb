import type { Vendor } from "./forge.ts";
import type { ForgeKind } from "./names.ts";

/** Each is loaded only when it is asked for. */
export const VENDORS: Record<ForgeKind, () => Promise<Vendor>> = {
  github: async () => (await import("./github/vendor.ts")).github,
  gitlab: async () => (await import("./gitlab/vendor.ts")).gitlab,
  gitea: async () => (await import("./gitea/vendor.ts")).gitea,
};
