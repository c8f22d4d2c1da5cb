import fc from "fast-check";
import { expect, it } from "vitest";
import { parseBatchFile } from "./batch-file.ts";

it("takes a graph exactly if its tasks can be put in an order", () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(5), { maxLength: 2 }), { minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(graphs, (graph) => {
      const placed = new Set<number>();
      for (const _ of graph)
        for (const [at, parents] of graph.entries()) if (parents.every((one) => placed.has(one))) placed.add(at);
      const tasks = graph.map((parents, at) => ({ id: `t${at}`, prompt: "p", after: parents.map((one) => `T${one}`) }));
      const parse = () => parseBatchFile("f", JSON.stringify({ tasks })).data.tasks.map(({ after }) => after);
      if (placed.size === graph.length)
        expect(parse()).toEqual(graph.map((parents) => parents.map((one) => `t${one}`)));
      else expect(parse).toThrow(/makes a cycle|no task's id/);
    }),
    { seed: 19, numRuns: 300 },
  );
});
