import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { select } from "@clack/prompts";
import { BelayError } from "../model/error.ts";
import { safe } from "../model/wording.ts";
import type { Client } from "../operations/client.ts";
import { note, warn } from "./output.ts";

const OPTIONS = [
  { value: "accept", label: "Save it as .belay/preview.yaml" },
  { value: "edit", label: "Edit it first" },
  { value: "discard", label: "Discard it" },
];

/** Lets the person at the terminal edit a draft until they accept or discard it. */
export async function offerRecipe(belay: Client, task: string, yaml: string): Promise<void> {
  const choice = await select({ message: "What should become of this draft?", options: OPTIONS });
  if (choice === "edit") {
    const edited = edit(yaml);
    note(safe(edited));
    return offerRecipe(belay, task, edited);
  }
  if (choice !== "accept") return;
  try {
    note(`Saved ${safe((await belay.call("writeRecipe", { task, yaml })).file)}. \`belay preview ${task}\` runs it.`);
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    warn(error.message);
    await offerRecipe(belay, task, yaml);
  }
}

function edit(text: string): string {
  const folder = mkdtempSync(join(tmpdir(), "belay-recipe-"));
  const file = join(folder, "preview.yaml");
  try {
    writeFileSync(file, text);
    // Through a shell, as Git does, because the variable may hold arguments.
    spawnSync("/bin/sh", ["-c", `${process.env.VISUAL || process.env.EDITOR || "vi"} "$1"`, "sh", file], {
      stdio: "inherit",
    });
    return readFileSync(file, "utf8");
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
