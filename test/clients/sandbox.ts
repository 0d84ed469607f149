import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Job, Run } from "./types.js";

const MAIN = fileURLToPath(new URL("sandbox-main.ts", import.meta.url));

/** Runs the job beside the mock, in a new network namespace and with none of our environment. */
export async function runInSandbox(job: Job): Promise<Run> {
  const node = [process.execPath, "--import", "tsx", MAIN, JSON.stringify(job)];
  const { stdout } = await promisify(execFile)(
    "unshare",
    ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...node],
    {
      // Node resolves tsx from the working directory.
      cwd: fileURLToPath(new URL(".", import.meta.url)),
      env: { PATH: "/usr/bin:/bin:/usr/sbin:/sbin" },
      maxBuffer: Number.POSITIVE_INFINITY,
    },
  );
  return JSON.parse(stdout) as Run;
}
