import { dirname } from "node:path";
import { STDIN } from "./input.js";
import { isInside, nearestExisting, realTarget, statOf } from "./paths.js";

// Who may read a file that is made from some inputs: only those who can read them all.

const OWNER = 0o600;
const GROUP = 0o060;
const OTHERS = 0o006;

interface Access {
  gid: number;
  group: boolean;
  others: boolean;
}

/** Who can read an input, and who can enter each folder on the way to it that `target` does not share. */
function accessTo(input: string, target: string): Access[] {
  const stats = input === STDIN ? undefined : statOf(input);
  // Nothing says who may see what came through a pipe.
  if (!stats?.isFile()) return [{ gid: -1, group: false, others: false }];
  const steps = [{ gid: stats.gid, group: (stats.mode & 0o040) !== 0, others: (stats.mode & 0o004) !== 0 }];
  let folder = dirname(realTarget(input));
  for (; !isInside(target, folder) && folder !== dirname(folder); folder = dirname(folder)) {
    const { gid = -1, mode = 0 } = statOf(folder) ?? {};
    steps.push({ gid, group: (mode & 0o010) !== 0, others: (mode & 0o001) !== 0 });
  }
  return steps;
}

/** The widest mode that a file at `path` may have, if it is made from these inputs. */
export function modeFor(path: string, inputs: readonly string[]): number {
  const target = realTarget(path);
  // A file keeps its group. A new one gets the process's or its folder's, depending on the system.
  const existing = statOf(target);
  const groups = existing ? [existing.gid] : [process.getegid?.(), statOf(nearestExisting(dirname(target)))?.gid];
  let mode = OWNER | GROUP | OTHERS;
  for (const { gid, group, others } of inputs.flatMap((input) => accessTo(input, target))) {
    if (group && others) continue;
    mode &= group && groups.every((own) => own === gid) ? OWNER | GROUP : OWNER;
  }
  return mode;
}
