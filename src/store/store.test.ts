import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { toProblem } from "../model/error.ts";
import { Store } from "./store.ts";

async function openNotes() {
  const store = await Store.open(scratchFolder());
  onTestFinished(() => store.close());
  store.run("CREATE TABLE notes (text TEXT, json JSON TEXT, bytes BLOB)");
  return {
    store,
    add: (text: string) => store.insert("notes", { text }),
    texts: () => store.all<{ text: string }>("SELECT text FROM notes").map(({ text }) => text),
  };
}

it.for(["", "é😀", "before\0after"])("gives back %j as text, as JSON and as bytes", async (text) => {
  const { store } = await openNotes();
  const row = { text, json: { text }, bytes: Buffer.from(text) };
  store.insert("notes", row);
  expect(store.all("SELECT * FROM notes WHERE text = ?", text)).toStrictEqual([row]);
  expect(store.all("SELECT * FROM notes WHERE text = ?", `${text}\0more`)).toEqual([]);
});

it("undoes only the inner transaction when that fails, and both when the outer one does", async () => {
  const { store, add, texts } = await openNotes();
  const failAfter = (body: () => void) => () =>
    store.write(() => {
      body();
      throw new Error("Undo");
    });
  store.write(() => {
    add("outer");
    expect(failAfter(() => add("undone"))).toThrow("Undo");
    store.write(() => add("inner"));
  });
  expect(failAfter(() => store.write(() => add("undone with the outer")))).toThrow("Undo");
  expect(texts()).toEqual(["outer", "inner"]);
});

it("refuses a transaction that would go on after it returns", async () => {
  const { store, add, texts } = await openNotes();
  expect(() => store.write(async () => add("early"))).toThrow("promise");
  expect(texts()).toEqual([]);
});

it("reports a full store as that, from any depth, and takes smaller writes afterwards", async () => {
  const { store, add, texts } = await openNotes();
  store.run("PRAGMA max_page_count = 200");
  const flood = async () => store.write(() => store.write(() => add("x".repeat(1e6))));
  expect(await flood().catch(toProblem)).toMatchObject({ code: "storage-failed" });
  store.commit(() => add("small"));
  expect(texts()).toEqual(["small"]);
});

it("says that a home is unusable when its store is no database", async () => {
  const home = scratchFolder();
  writeFileSync(join(home, "store.db"), "x".repeat(4096));
  await expect(Store.open(home)).rejects.toMatchObject({ code: "home-unusable" });
});
