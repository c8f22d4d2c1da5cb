import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { writeFiles } from "./scratch.ts";

/** Answers with page.txt, after what the service `api` says, if there is one. */
export const APP = {
  "page.txt": "start",
  "app.mjs": `import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
const page = readFileSync("page.txt", "utf8");
if (page === "broken") throw new Error("The page is broken");
writeFileSync("written-by-the-app", "");
console.log("serving", page, process.env.SHOP_TOKEN ?? "");
createServer(async (request, response) => {
  if (request.url === "/exit") process.exit(4);
  const api = process.env.API ? await (await fetch(process.env.API)).text() : "";
  response.end(api + page);
}).listen(process.env.PORT, process.env.HOST);`,
};

export function setRecipe(world, recipe: object | string = { services: { web: "node app.mjs" } }) {
  writeFiles(world.repository, { ".belay/preview.yaml": typeof recipe === "string" ? recipe : stringify(recipe) });
}

/** Starts a preview as a script would, which approves the digest that the refusal names. */
export async function approveAndStart(world, id: string) {
  onTestFinished(() => world.belay("preview", id, "--stop"));
  const first = await world.belay("preview", id, "--json");
  const digest = /--approve (\w+)/.exec(first.json.error?.hint)?.[1];
  return digest ? world.belay("preview", id, "--approve", digest, "--json") : first;
}

export const textAt = async (url: string) => (await fetch(url, { headers: { connection: "close" } })).text();
