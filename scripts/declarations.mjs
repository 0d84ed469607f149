// Writes the type declarations that the exports need. tsc writes one for every source file, so the rest are deleted.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { libraryEntries } from "./manifest.mjs";

const ALL = "dist/all-types";
const KEPT = "dist/types";

function tsc(...args) {
  try {
    return execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...args], { encoding: "utf8" });
  } catch (error) {
    // tsc prints its errors to stdout.
    console.error(error.stdout || error.message);
    process.exit(1);
  }
}

tsc("--project", "tsconfig.types.json", "--outDir", ALL);
const entries = libraryEntries.map(({ types }) => join(ALL, relative(KEPT, types)));
const needed = tsc("--ignoreConfig", "--listFilesOnly", "--module", "nodenext", ...entries)
  .trim()
  .split(/\r?\n/)
  .map((path) => relative(realpathSync(ALL), realpathSync(path)))
  .filter((name) => !name.startsWith(".."));
for (const name of needed) {
  mkdirSync(dirname(join(KEPT, name)), { recursive: true });
  copyFileSync(join(ALL, name), join(KEPT, name));
}
rmSync(ALL, { recursive: true });
