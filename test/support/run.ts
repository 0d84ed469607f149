import type { StartWorkers } from "../../src/commands/blocks.js";
import { BlockProcessor } from "../../src/commands/process-records.js";
import { PROCESSORS, runJob } from "../../src/commands/run-job.js";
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
  /** Has a worker in this process do a dataset's blocks, and is shown the result of each. */
  worker?: (result: unknown) => unknown;
}

/** Runs a command on one file in this process, which is many times as quick as starting the command. */
export function run(command: CommandName, path: string, given: RunOptions = {}) {
  const { to, policy = {}, startWorkers, worker, ...rest } = given;
  const options = checkOptions(command === "compact" ? policy : { ...policy, preset: "none" });
  const destination =
    to === "in-place" || to === "fork"
      ? ({ kind: to } as const)
      : ({ kind: "file", path: to ?? `${path}.out` } as const);
  const job = { path, found: false, destination };
  const settings = {
    command,
    policy: resolvePolicy(options),
    repair: command === "repair",
    dryRun: to === undefined,
    ...rest,
  };
  const inProcess: StartWorkers = async (source) => {
    const blocks = new BlockProcessor(PROCESSORS[command]?.(job, settings, new Progress()) as never, source);
    async function process(block: Parameters<typeof blocks.record>[0]) {
      const result = structuredClone(await blocks.record(block));
      worker?.(result);
      return result;
    }
    return [{ process, stop() {} }];
  };
  return runJob(job, settings, new Progress(), worker ? inProcess : startWorkers);
}
