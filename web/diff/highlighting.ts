import { registerCustomTheme } from "@pierre/diffs";

/** Light, then dark. Each keeps its contrast on the tints of added and removed lines. */
const COLOURS: [scopes: string[], light: string, dark: string][] = [
  [["comment"], "#4b505a", "#b1b8c4"],
  [["keyword", "preproc", "tag", "selector"], "#8a2a9c", "#dba6f5"],
  [["string", "text.literal", "link_uri"], "#17594f", "#8fdcc6"],
  [["number", "boolean", "constant", "attribute", "variant"], "#854000", "#f5bd85"],
  [["function", "title", "property.json_key"], "#2742b8", "#a3bcff"],
  [["type", "constructor", "enum", "namespace"], "#0b5672", "#86d3ee"],
];

export const DIFF_THEME = { light: "belay-light", dark: "belay-dark" };

for (const appearance of ["light", "dark"] as const) {
  const pick = (light: string, dark: string): string => (appearance === "light" ? light : dark);
  const style = {
    "editor.background": pick("#ffffff", "#16171b"),
    "editor.foreground": pick("#1c1e23", "#e6e7eb"),
    created: pick("#146c38", "#62cf8b"),
    deleted: pick("#b3231f", "#ff9189"),
    modified: pick("#3d55d6", "#97a8ff"),
    syntax: Object.fromEntries(
      COLOURS.flatMap(([scopes, ...both]) => scopes.map((scope) => [scope, { color: pick(...both) }])),
    ),
  };
  registerCustomTheme(DIFF_THEME[appearance], async () => ({ name: DIFF_THEME[appearance], appearance, style }), "zed");
}
