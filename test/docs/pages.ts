import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/files.js";

const inDocs = readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []));
export const PAGES = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...inDocs];

export const read = (page: string) => readFileSync(join(ROOT, page), "utf8").replaceAll("\r\n", "\n");

/** A page's code blocks in one language, or in any of `a|b`. */
export function blocks(page: string, language: string) {
  const text = read(page);
  const block = new RegExp(`^ *\`\`\`(?:${language})\n(.*?)^ *\`\`\``, "gms");
  return Array.from(text.matchAll(block), (match) => ({
    line: text.slice(0, match.index).split("\n").length,
    code: match[1],
  }));
}
