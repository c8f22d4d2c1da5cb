// The parts of docs/commands.md, from the same parser that prints each command's help.
import { code, table } from "./markdown.mjs";
import { linkTypes } from "./types.mjs";

export async function commandParts(commands, { createProgram, JSON_FLAG }) {
  const program = await createProgram("--help", () => {});

  const describe = ([name, { summary, more, examples, json }]) => {
    const parser = program.commands.find((each) => each.name() === name);
    const flags = parser.options.filter((option) => option !== JSON_FLAG);
    const rows = flags.map(({ flags, description }) => [
      code(flags),
      description.replace(/^./, (c) => c.toUpperCase()),
    ]);
    return [
      `### ${name}`,
      `${summary}.`,
      fenced("text", `belay ${name} ${parser.usage()}`),
      rows.length > 0 && table(["Flag", "Meaning"], rows),
      more?.includes("\n") ? fenced("text", more) : more,
      fenced("sh", examples.map(({ line, does }) => `# ${does}\n${line}`).join("\n\n")),
      `With \`--json\`: ${linkTypes(json)}.`,
    ].filter(Boolean);
  };

  const groups = [...new Set(commands.map(([, { group }]) => group))];
  const within = (wanted) => commands.filter(([, { group }]) => group === wanted);
  const links = (group) => within(group).map(([name]) => `[${code(name)}](#${name})`);
  return {
    overview: table(
      ["To", "Commands"],
      groups.map((group) => [group, links(group).join(", ")]),
    ),
    commands: groups.flatMap((group) => [`## ${group}`, ...within(group).flatMap(describe)]).join("\n\n"),
  };
}

function fenced(language, text) {
  return `\`\`\`${language}\n${text}\n\`\`\``;
}
