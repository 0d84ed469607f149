// Bundles the command and the library, because loading hundreds of modules would double a small run's time.
import { rmSync } from "node:fs";
import { build } from "esbuild";

const shared = { bundle: true, platform: "node", target: "node20", format: "esm", outdir: "dist", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
await build({
  ...shared,
  entryPoints: ["src/cli/main.ts", "src/cli/worker.ts"],
  splitting: true,
  // commander and fast-glob are CommonJS, and call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});
await build({ ...shared, entryPoints: ["src/index.ts"] });
