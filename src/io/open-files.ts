import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { pushTo } from "../collections.js";
import { ifReadable } from "../errors.js";
import { runTool } from "./system-tools.js";

const OWNER_WRITES = 0o200;
/** Listing every process's files takes milliseconds, which a folder of thousands of logs should not pay for each. */
const LISTING_LASTS_MS = 1000;

/** The processes that have each file open for writing, by its path. */
type Writers = Map<string, number[]>;

let listing: { time: number; writers: Writers } | undefined;

function writersFromProc(): Writers {
  const writers: Writers = new Map();
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    // A process may end or close a file at any moment, and another user's cannot be inspected.
    for (const fd of ifReadable(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${fd}`;
      // The link's own mode tells how the file was opened.
      const path = ifReadable(() => lstatSync(link).mode & OWNER_WRITES && readlinkSync(link));
      if (path) pushTo(writers, path, Number(pid));
    }
  }
  return writers;
}

/** lsof prints a line `p` for each process, and for each of its files a line `a` with the access and `n` with the name. */
function writersFromLsof(): Writers {
  const writers: Writers = new Map();
  let [pid, access] = [0, ""];
  for (const line of runTool("lsof", ["-w", "-n", "-P", "-F", "pan"])?.output.split("\n") ?? []) {
    const [field, value] = [line[0], line.slice(1)];
    if (field === "p") pid = Number(value);
    else if (field === "a") access = value;
    else if (field === "n" && (access === "w" || access === "u")) pushTo(writers, value, pid);
  }
  return writers;
}

/** The ids of the processes that hold a file open for writing. `stats` are the file's. */
export function processesWriting(path: string, stats: Stats): number[] {
  const now = Date.now();
  if (!listing || listing.time < Math.max(now - LISTING_LASTS_MS, stats.mtimeMs + LISTING_LASTS_MS))
    listing = { time: now, writers: existsSync("/proc/self/fd") ? writersFromProc() : writersFromLsof() };
  return listing.writers.get(realpathSync.native(path)) ?? [];
}
