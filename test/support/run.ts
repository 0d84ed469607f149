import type { StartWorkers } from "../../src/commands/blocks.js";
import { runJob } from "../../src/commands/run-job.js";
import { Progress } from "../../src/io/progress.js";
import type { PolicyOptions } from "../../src/policy/options.js";
import { resolvePolicy } from "../../src/policy/policy.js";
import { checkOptions } from "../../src/policy/schema.js";
import type { CommandName } from "../../src/report/types.js";
import type { Settings } from "../../src/writing/job.js";

export interface RunOptions extends Partial<Omit<Settings, "command" | "policy">> {
  /** A path, or "in-place" or "fork". Without it the run is a dry one. */
  to?: string;
  policy?: PolicyOptions;
  startWorkers?: StartWorkers;
}

/** Runs a command on one file in this process, which is many times as quick as starting the command. */
export function run(
  command: CommandName,
  path: string,
  { to, policy = {}, startWorkers, ...settings }: RunOptions = {},
) {
  const options = checkOptions(command === "compact" ? policy : { ...policy, preset: "none" });
  const destination =
    to === "in-place" || to === "fork"
      ? ({ kind: to } as const)
      : ({ kind: "file", path: to ?? `${path}.out` } as const);
  const defaults = { command, policy: resolvePolicy(options), repair: command === "repair", dryRun: to === undefined };
  return runJob({ path, found: false, destination }, { ...defaults, ...settings }, new Progress(), startWorkers);
}
