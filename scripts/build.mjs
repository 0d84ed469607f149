// Bundles the command and the library, because loading hundreds of modules would triple a small run's time.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import asc from "assemblyscript/asc";
import { build } from "esbuild";

const shared = { bundle: true, platform: "node", target: "node20", outdir: "dist", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
const wasmFlags = ["-O3", "--enable", "simd", "--runtime", "stub", "--noAssert", "--importMemory"];
const { error } = await asc.main(["assembly/sieve.ts", "-o", "dist/sieve.wasm", ...wasmFlags], {
  stderr: process.stderr,
});
if (error) throw error;
await build({ ...shared, entryPoints: ["src/index.ts"], format: "esm" });
// CommonJS, because Node's ES module loader is slow to start.
await build({
  ...shared,
  entryPoints: ["src/cli/main.ts", "src/cli/worker.ts", "src/io/write-behind-thread.ts"],
  entryNames: "[name]",
  format: "cjs",
  outExtension: { ".js": ".cjs" },
  external: ["fast-glob", "js-yaml"],
  alias: { "node:child_process": "./scripts/no-subprocesses.cjs" },
  minify: !process.env.CTXWIN_DEBUG,
  supported: { "dynamic-import": false },
  // The globals are getters, which show in a profile.
  banner: { js: 'const { Buffer } = require("node:buffer");' },
  define: { "import.meta.url": "__filename" },
});

const scratch = mkdtempSync(join(tmpdir(), "ctxwin-build-"));
const warmUp = ["compact", "fixtures/session.jsonl", "--no-config", "--keep-last=10", "-o", join(scratch, "out.jsonl")];
execFileSync(process.execPath, ["scripts/save-bytecode.mjs", ...warmUp], { stdio: ["ignore", "ignore", "inherit"] });
rmSync(scratch, { recursive: true });
