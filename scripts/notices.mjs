// The licences of bundled libraries ask that their notices go with every copy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(?:licen[cs]e|copying|notice)(?:[.-]|$)/i;

function noticeOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(folder).filter((file) => NOTICE_FILE.test(file));
  return [`${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
}

/** The notices of every package that has code in the bundles that these esbuild metafiles describe. */
export function noticesFor(metafiles) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []);
  const notices = [...new Set(folders)].map(noticeOf).sort();
  return `${["The files in this folder include code from these libraries.", ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
