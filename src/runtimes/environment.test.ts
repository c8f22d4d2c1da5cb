import { expect, it } from "vitest";
import { environmentContract } from "./environment.ts";
import { BUILT_IN_PROFILES, profileOf } from "./registry.ts";

// When one of these fails, raise the version in the contract's id, and review the new list as a new file.
it.for([...BUILT_IN_PROFILES, profileOf("any-other")])("pins the environment of $id", async (profile) => {
  const { id, names, sensitive } = environmentContract(profile, []);
  const list = names.map((name) => `${name}${sensitive.includes(name) ? " (sensitive)" : ""}\n`).sort();
  await expect(list.join("")).toMatchFileSnapshot(`contracts/${id.replace("belay/", "")}.txt`);
});
