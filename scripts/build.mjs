// Bundles the command and the library, because loading hundreds of modules would triple a small run's time.
import { copyFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const shared = { bundle: true, platform: "node", target: "node20", outdir: "dist", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
await build({ ...shared, entryPoints: ["src/index.ts"], format: "esm", external: ["./lazy-tokenizers.cjs"] });
copyFileSync("src/policy/lazy-tokenizers.cjs", "dist/lazy-tokenizers.cjs");
// CommonJS, because Node's ES module loader is slow to start.
await build({
  ...shared,
  entryPoints: ["src/cli/main.ts", "src/cli/worker.ts"],
  entryNames: "[name]",
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  // Loaded only where they are needed. All else that the bundles import is a dev dependency.
  external: ["fast-glob", "js-yaml", "gpt-tokenizer", "@huggingface/tokenizers"],
  minify: !process.env.CTXWIN_DEBUG,
  supported: { "dynamic-import": false },
  // The globals are getters, which show in a profile.
  banner: { js: 'const { Buffer } = require("node:buffer");' },
  define: { "import.meta.url": "__filename" },
});
