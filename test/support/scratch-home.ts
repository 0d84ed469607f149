import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// No test may see the real agents' folders. npm keeps its own settings, so that install tests reach their registry.
process.env.npm_config_userconfig ??= join(process.env.HOME ?? "", ".npmrc");
const home = realpathSync(mkdtempSync(join(tmpdir(), "ctxwin-home-")));
process.env.HOME = home;
for (const name of ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"])
  delete process.env[name];

afterAll(() => rmSync(home, { recursive: true, force: true }));
