import fc from "fast-check";
import { expect, it } from "vitest";
import { parseRecipe } from "./recipe.ts";

const read = (source: string) => parseRecipe("preview.yaml", source);

it.for([
  ["", ":1: services must have at least one"],
  ["services:\n  Web: a", ":2: services.Web must be a short name in lower case"],
  ["services:\n  a: x\n  b: y", "open must name the service to show, one of: a, b"],
  ["services:\n  a: npm\u00a0start", "has a no-break space"],
  ["jobs:\n  a: x\nservices:\n  a: y", ":2: jobs.a has the name of a service"],
  ["services:\n  a:\n    run: x\n    needs: [b]", ':4: services.a.needs names "b"'],
  ["jobs:\n  b: { run: x, needs: [a] }\nservices:\n  a: { run: x, needs: [b] }", ":2: jobs.b.needs leads back to b"],
  ["services:\n  a: { run: x, cwd: sub/../.. }", "cwd must be a folder inside the repository"],
  ["services:\n  a: { run: x, ready: { http: health } }", "must be a path that starts with /"],
  ["services:\n  a: [npm, start]", ":2: services.a must hold `key: value` entries"],
])("refuses %j", ([source, words]) => {
  expect(() => read(source)).toThrow(words);
});

it("accepts an order exactly when every step can start", () => {
  const graph = fc.array(fc.subarray([0, 1, 2, 3]), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(graph, (needs) => {
      const started = new Set<number>();
      for (const _ of needs)
        for (const [step, its] of needs.entries()) if (its.every((need) => started.has(need))) started.add(step);
      const services = Object.fromEntries(
        needs.map((its, step) => [`s${step}`, { run: "x", needs: its.map((need) => `s${need}`) }]),
      );
      const reading = expect(() => read(JSON.stringify({ services, open: "s0" })));
      if (started.size === needs.length) reading.not.toThrow();
      else reading.toThrow("leads back");
    }),
    { seed: 7, numRuns: 500 },
  );
});
