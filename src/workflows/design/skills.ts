import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

export function skillsFolder(): string {
  return join(dirname(createRequire(import.meta.url).resolve("#package")), "skills", "design");
}

/** With exact paths, because not every agent can be given the folder as a directory of its session. */
export function describeSkills(): string[] {
  return readdirSync(skillsFolder()).map((name) => {
    const file = join(skillsFolder(), name, "SKILL.md");
    return `- ${file}: ${/^description: (.*)$/m.exec(readFileSync(file, "utf8"))?.[1]}`;
  });
}
