/** A credential that is recognised by its look: a `lead` that is no secret, then at least `min` of `body`. */
interface Shape {
  lead: string;
  body: string;
  min: number;
  /** What must come next for it to count. */
  before?: string;
}

// A lead must start a word. An escaped line break in quoted text counts as a gap too.
const START = String.raw`(?:^|[^A-Za-z0-9]|\\[nrt]|\x1b\[[0-9;]{0,16}m)`;
const TOKEN = String.raw`[\w-]`;
const MAX_BODY = 8192;

/** No lead, with what it looks behind at, is longer than this. */
export const MAX_LEAD = 256;
export const MAX_SHAPE = MAX_LEAD + MAX_BODY;

const SHAPES: Shape[] = [
  { lead: `(?:sk-|xai-|glpat-|xox[abeprs]-|pypi-)`, body: TOKEN, min: 20 },
  { lead: `(?:gh[opsur]_|github_pat_|[sr]k_live_)`, body: String.raw`\w`, min: 20 },
  { lead: `(?:npm_|hf_|belay_)`, body: "[A-Za-z0-9]", min: 30 },
  { lead: `AIza`, body: TOKEN, min: 30 },
  { lead: `A[KS]IA`, body: "[A-Z0-9]", min: 16 },
  { lead: `eyJ`, body: String.raw`[\w.-]`, min: 60 },
  { lead: `(?:Bearer|[Aa]uthorization: ?(?:bearer|[Bb]asic|[Tt]oken)) `, body: String.raw`[\w.~+/=-]`, min: 16 },
  {
    lead: "-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----",
    // A space counts only where a key has one, so that a quoted header cannot mask the words after it.
    body: String.raw`(?:[\w+/=:,\r\n\\]|(?<=[\s:-]|[\w+/=]{16})[ \t]|(?<=Proc|DEK|AES|DES|EDE3|128|192|256)-)`,
    min: 32,
  },
  // Looking behind only once a lead has matched lets the search skip ahead, which is many times quicker.
].map((shape) => ({ ...shape, lead: `${shape.lead}(?<=${START}${shape.lead})` }));

const URL_PASSWORD: Shape = {
  // A reference to a variable, such as `${DB_PASSWORD}`, stands where a password would.
  lead: String.raw`://[^\s/:@]{0,128}:(?!(?:\$\(\w+\)|\$[A-Z_]+|%\w+%|%s|%\(\w+\)s|#?\{\{?[\w.]*\}?\}|\$\{[\w.]+\})@)`,
  body: String.raw`[^\s/@"'<>]`,
  min: 1,
  before: "@",
};

const ALL = [...SHAPES, URL_PASSWORD];

/** Each matches a whole credential; group 1 is its secret part. */
export const WHOLE_SHAPES: RegExp[] = ALL.map(
  ({ lead, body, min, before }) =>
    new RegExp(`${lead}(${body}{${min},${MAX_BODY}})${before ? `(?=${before})` : ""}`, "gd"),
);

// Matched backwards from the end: a search forwards would follow each of many leads to the end of their body.
const OPEN_SHAPES = ALL.map(({ lead, body }) => new RegExp(`(?<=${lead}(${body}{1,${MAX_BODY}}))`, "dy"));

/** Where the secret part starts of an ending that more input could still make a credential, or else the length. */
export function openShapeStart(text: string): number {
  let start = text.length;
  for (const shape of OPEN_SHAPES) {
    shape.lastIndex = text.length;
    start = Math.min(start, shape.exec(text)?.indices?.[1]?.[0] ?? start);
  }
  return start;
}
