import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

function pagesIn(folder: string, recursive: boolean): string[] {
  const names = readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".md")).map((name) => join(folder, name));
}

const PAGES = [...pagesIn(".", false), ...pagesIn("docs", true), ...pagesIn("skills", true)];

const withoutCodeBlocks = (page: string) => readFileSync(join(ROOT, page), "utf8").replace(/^ *```.*?^ *```/gms, "");

/** The anchors that GitHub gives a page's headings. A repeated one gets a number. */
function anchorsOf(page: string): string[] {
  const slugs = [...withoutCodeBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats > 0 ? `${slug}-${repeats}` : slug;
  });
}

function relativeLinksOf(page: string) {
  const prose = withoutCodeBlocks(page).replace(/`[^`\n]*`/g, "");
  const links = [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, link]) => link);
  return links
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split("#");
      return { link, file: path ? join(dirname(page), path) : page, anchor };
    });
}

it.for(PAGES)("%s links only to files and headings that exist", (page) => {
  const broken = relativeLinksOf(page).filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});

it("lists every page of the manual in its index", () => {
  const listed = ["docs/README.md", ...relativeLinksOf("docs/README.md").map(({ file }) => file)];
  expect(pagesIn("docs", true).filter((page) => !listed.includes(page))).toEqual([]);
});
