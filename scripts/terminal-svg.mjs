// Draws a terminal's output as an animated SVG. Lines appear at a reading pace, not at the speed of the run.
import { stripVTControlCharacters } from "node:util";

export const COLUMNS = 96;

const CELL = { width: 8.45, height: 19 };
const MARGIN = 18;
const SECONDS = { command: 1.4, line: 0.15, character: 0.012, end: 8 };

/** By the number of an SGR escape sequence. */
const STYLES = { 1: "bold", 2: "dim", 31: "red", 32: "green", 33: "yellow", 36: "cyan" };
const RESETS = { 0: Object.values(STYLES), 22: ["bold", "dim"], 39: ["red", "green", "yellow", "cyan"] };
const ESCAPE = "\u001b";
const SGR = new RegExp(`${ESCAPE}\\[(\\d+)m`);
const CURSOR_UP = `${ESCAPE}[A`;

const CSS = `text { font: 14px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #e6e8ee; white-space: pre }
.bold { font-weight: 700 } .dim { fill: #949bab }
.red { fill: #ff8580 } .green { fill: #6fd691 } .yellow { fill: #e8c55f } .cyan { fill: #74c7ec }`;

const escapeXml = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The CLI redraws its last lines by moving up and erasing from there, so a move up takes those lines away. */
export function linesLeftBy(output) {
  const lines = [];
  for (const part of output.split(CURSOR_UP)) {
    lines.splice(-2);
    lines.push(...part.split("\r\n"));
  }
  return lines.slice(0, -1).map((line) => line.split("\r").at(-1));
}

function toSpans(line) {
  const active = new Set();
  let spans = "";
  // Splitting on a group leaves text at the even places, and the group at the odd ones.
  for (const [index, part] of line.split(SGR).entries()) {
    if (index % 2 === 1) {
      for (const style of RESETS[part] ?? []) active.delete(style);
      if (STYLES[part]) active.add(STYLES[part]);
      continue;
    }
    const text = escapeXml(stripVTControlCharacters(part));
    spans += text && active.size > 0 ? `<tspan class="${[...active].join(" ")}">${text}</tspan>` : text;
  }
  return spans;
}

/** Takes a list of `{ command, lines }`. A viewer that does not animate shows all the lines. */
export function drawRecording(commands) {
  const rows = commands.flatMap(({ command, lines }, index) => [
    ...(index > 0 ? [{ spans: "", seconds: SECONDS.command }] : []),
    {
      spans: `<tspan class="cyan">$</tspan> <tspan class="bold">${escapeXml(command)}</tspan>`,
      seconds: SECONDS.command,
    },
    ...lines.map((line) => ({
      spans: toSpans(line),
      seconds: SECONDS.line + SECONDS.character * stripVTControlCharacters(line).length,
    })),
  ]);
  const total = rows.reduce((sum, { seconds }) => sum + seconds, SECONDS.end);
  const keyframes = [];
  const texts = [];
  let elapsed = 0;
  for (const [index, { spans, seconds }] of rows.entries()) {
    const percent = ((100 * elapsed) / total).toFixed(1);
    elapsed += seconds;
    if (!spans) continue;
    const y = MARGIN + (index + 0.75) * CELL.height;
    keyframes.push(`@keyframes row${index} { 0% { opacity: 0 } ${percent}% { opacity: 1 } }`);
    texts.push(`<text x="${MARGIN}" y="${y}" xml:space="preserve" style="animation-name: row${index}">${spans}</text>`);
  }
  const width = Math.ceil(2 * MARGIN + COLUMNS * CELL.width);
  const height = 2 * MARGIN + rows.length * CELL.height;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<title>${escapeXml(commands.map(({ command }) => command).join("; "))}</title>
<style>
${CSS}
@media (prefers-reduced-motion: no-preference) { text { animation: ${total.toFixed(1)}s step-end infinite } }
${keyframes.join("\n")}
</style>
<rect width="100%" height="100%" rx="8" fill="#16181d"/>
${texts.join("\n")}
</svg>
`;
}
