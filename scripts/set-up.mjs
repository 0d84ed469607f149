// Lets `npm test`, `npm run demo` and `npm run bench` work on a fresh clone. Installing builds too.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const command = existsSync("node_modules/.package-lock.json")
  ? "npm run build"
  : "npm ci --include=dev --no-audit --no-fund";
execSync(`${command} --silent`, { stdio: "inherit" });
