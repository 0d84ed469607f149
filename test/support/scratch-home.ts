import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// No test may see the real agents' folders. npm keeps its own settings, so that install tests reach their registry.
process.env.npm_config_userconfig ??= join(process.env.HOME ?? "", ".npmrc");
const home = realpathSync(mkdtempSync(join(tmpdir(), "ctxwin-home-")));
process.env.HOME = home;
for (const name of Object.keys(process.env)) if (/^(?:CLAUDE|CODEX|PI|GEMINI)_/.test(name)) delete process.env[name];

afterAll(() => rmSync(home, { recursive: true, force: true }));
