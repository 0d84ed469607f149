// Preloaded into a process, to write its peak memory in kilobytes to descriptor 3.
if (require("node:worker_threads").isMainThread)
  process.on("exit", () => require("node:fs").writeSync(3, String(process.resourceUsage().maxRSS)));
