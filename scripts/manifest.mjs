// What the build takes from package.json, so that a new export needs no other list.
import { readFileSync } from "node:fs";
import { basename } from "node:path";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/**
 * An export `{ types: "./dist/types/a/b.d.ts", default: "./dist/c.js" }` is built from src/a/b.ts. Its bundle lies
 * directly in dist/, beside the files that the bundles share.
 */
export const libraryEntries = Object.values(manifest.exports)
  .filter(({ types }) => types)
  .map(({ types, default: bundle }) => ({
    source: types.replace(/^\.\/dist\/types\/(.*)\.d\.ts$/, "src/$1.ts"),
    name: basename(bundle, ".js"),
    types,
  }));

/** The packages that users install. Whatever else the source imports is a dev dependency, and is bundled. */
export const external = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
