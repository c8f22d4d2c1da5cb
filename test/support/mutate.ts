// Damages valid messages. The result is JSON text, because no value stringifies to `1e999` or to 10,000 levels.
import fc from "fast-check";

/** What every redactor in these tests knows. */
export const SECRET = 'top-"secret"-value';

const DEEP = "<deep>";
const HOSTILE = [
  ...["null", "true", "0", "-1", "0.5", "1e308", "-1e308", "1e999", '""', "[]", "{}", "[null]", "[[104,105]]"],
  ...['"__proto__"', '"constructor"', String.raw`"\ud800"`, String.raw`"a\udc00\u0000\n"`, JSON.stringify(SECRET)],
  ...['{"toString":0}', '[{"toString":0}]', '{"__proto__":{"type":"text"}}', '{"toJSON":0,"length":1e9}'],
  ...[String.raw`{"\ud800":1e999}`, JSON.stringify({ [SECRET]: [SECRET] }), DEEP, `{"a":${DEEP}}`],
];

interface Mutation {
  /** Counts through a message's values, and wraps around. */
  at: number;
  /** `inflate` makes every number huge, because it takes two for a sum to overflow. */
  how: "replace" | "inflate" | "remove" | "wrap" | "add";
  json: string;
}

const mutation: fc.Arbitrary<Mutation> = fc.noBias(
  fc.record({
    at: fc.nat(1000),
    how: fc.constantFrom("replace", "replace", "replace", "inflate", "remove", "wrap", "add"),
    json: fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...HOSTILE) }, fc.json({ maxDepth: 2 })),
  }),
);

/** The message as JSON, with up to `most` faults. A report of a failure shows `<deep>` for the nesting. */
export function damaged(message: unknown, most = 2): fc.Arbitrary<{ json(): string }> {
  return fc.array(mutation, { maxLength: most }).map((mutations) => {
    const text = write(message, mutations);
    return {
      json: () => text.replaceAll(DEEP, "[".repeat(10_000) + "]".repeat(10_000)),
      [fc.toStringMethod]: () => text,
    };
  });
}

function write(message: unknown, mutations: Mutation[]): string {
  const size = countValues(message);
  const inflated = mutations.some(({ how }) => how === "inflate");
  let position = 0;
  const visit = (value: unknown): string | undefined => {
    const here = position++;
    const { how, json } = mutations.find(({ at }) => at % size === here) ?? {};
    if (typeof value === "number" && inflated) return "1e308";
    const isList = Array.isArray(value);
    const members = childrenOf(value)?.flatMap(([key, child]) => {
      const text = visit(child);
      return text === undefined ? [] : isList ? text : `${JSON.stringify(key)}:${text}`;
    });
    if (how === "add") members?.push(isList ? `${json}` : `"__proto__":${json},"extra":${json}`);
    const whole = members ? (isList ? `[${members}]` : `{${members}}`) : JSON.stringify(value);
    if (how === "remove") return undefined;
    return how === "wrap" ? `[${whole}]` : how === "replace" ? json : whole;
  };
  return visit(message) ?? "null";
}

function childrenOf(value: unknown): [string, unknown][] | undefined {
  return typeof value === "object" && value !== null ? Object.entries(value) : undefined;
}

function countValues(value: unknown): number {
  return (childrenOf(value) ?? []).reduce((sum, [, child]) => sum + countValues(child), 1);
}
