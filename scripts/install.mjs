// Installs the build tools where a fresh clone lacks them. `prepare` must not do this: a global install from a git URL
// would then succeed and leave a command that does not run.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// npm hands its own flags down to scripts, such as the one of `npm pack --dry-run`.
const flags = "--include=dev --dry-run=false --ignore-scripts --no-audit --no-fund --loglevel=error";
if (!existsSync("node_modules/.package-lock.json")) {
  // Nothing goes to stdout, since that is where `npm pack` names the tarball.
  console.error("Installing the build tools. This happens once, and can take a minute or two.");
  try {
    execSync(`npm ci ${flags}`, { stdio: ["ignore", "ignore", "inherit"] });
  } catch {
    console.error("The build tools could not be installed. Fix what npm reports above, and run the command again.");
    process.exit(1);
  }
}
