// Bundles the command and the library, because loading hundreds of modules would triple a small run's time.
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { external, libraryEntries } from "./manifest.mjs";
import { noticesFor } from "./notices.mjs";

const shared = {
  bundle: true,
  platform: "node",
  target: "node20",
  outdir: "dist",
  sourcemap: true,
  metafile: true,
  logLevel: "warning",
};

const library = {
  ...shared,
  entryPoints: [
    ...libraryEntries.map(({ source, name }) => ({ in: source, out: name })),
    { in: "src/plugins/claude-code/main.ts", out: "claude-code-cut" },
  ],
  format: "esm",
  // The exports share one copy of each class, so `instanceof` holds across them.
  splitting: true,
  external: [...external, "./lazy-tokenizers.cjs"],
};

// Claude Code runs a mod without Node's API, so this build fails if the mod imports any of that.
const mod = {
  ...shared,
  entryPoints: [{ in: "src/plugins/claude-code/mod.ts", out: "claude-code-mod" }],
  platform: "neutral",
  sourcemap: false,
};

const command = {
  ...shared,
  entryPoints: ["src/cli/main.ts", "src/cli/worker.ts"],
  entryNames: "[name]",
  // CommonJS, because Node's ES module loader is slow to start.
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  external,
  minify: !process.env.CTXWIN_DEBUG,
  // These maps serve stack traces, which need only names and lines.
  sourcesContent: false,
  supported: { "dynamic-import": false },
  // The global Buffer is a getter, which is slow enough to show in a profile.
  banner: { js: 'const { Buffer } = require("node:buffer");' },
  define: { "import.meta.url": "__filename" },
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([build(library), build(mod), build(command)]);
copyFileSync("src/policy/lazy-tokenizers.cjs", "dist/lazy-tokenizers.cjs");
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(results.map(({ metafile }) => metafile)));
