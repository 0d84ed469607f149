import { closeSync, openSync } from "node:fs";
import { isGone } from "./paths.js";
import { runTool } from "./system-tools.js";

/** Whether a process holds a lock on the file. Node cannot ask, so a system tool does. Without one, it counts as held. */
export function isLocked(path: string): boolean {
  let fd: number;
  try {
    fd = openSync(path, "r");
  } catch (error) {
    return !isGone(error);
  }
  // flock gets a descriptor, because given a path it would create the file if that had just been removed.
  const flock = runTool("flock", ["--nonblock", "--shared", "0"], fd);
  closeSync(fd);
  if (flock) return flock.status !== 0;
  // macOS has no flock command. There, a file that nobody has open is not locked.
  const lsof = runTool("lsof", ["-w", "-t", "--", path]);
  return lsof?.status !== 1 || lsof.output !== "";
}
