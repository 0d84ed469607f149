// Writes the type declarations that the exports need. tsc declares every source file whole, so its output is bundled,
// which leaves out the internal types and whatever they import.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { posix, resolve } from "node:path";
import { build } from "rolldown";
import { dts } from "rolldown-plugin-dts";
import { external, libraryEntries } from "./manifest.mjs";

const UNBUNDLED = "dist/unbundled-types";
const TYPES = "dist/types";

const tsc = ["node_modules/typescript/bin/tsc", "--project", "tsconfig.types.json", "--outDir", UNBUNDLED];
execFileSync(process.execPath, tsc, { stdio: "inherit" });

const files = libraryEntries.map(({ types }) => posix.relative(TYPES, types));
await build({
  input: Object.fromEntries(files.map((file) => [file.replace(/\.d\.ts$/, ""), resolve(UNBUNDLED, file)])),
  platform: "node",
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  plugins: [dts({ dtsInput: true, tsconfig: false })],
  output: { dir: TYPES },
});
rmSync(UNBUNDLED, { recursive: true });
