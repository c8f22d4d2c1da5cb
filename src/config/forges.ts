import * as z from "zod";
import { choice, section, variableName } from "./settings-file.ts";

const FORGE_KINDS = ["github", "gitlab", "gitea"] as const;
export type ForgeKind = (typeof FORGE_KINDS)[number];
