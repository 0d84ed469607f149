const TIMEOUT_MS = 5000;

/** Runs one of the system's own tools. Undefined where it is missing or does not answer. */
export function runTool(
  name: string,
  args: readonly string[],
  stdin?: number,
): { status: number | null; output: string } | undefined {
  // Loaded here, since few runs need it and every run would pay for it.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { error, status, stdout, stderr } = spawnSync(name, args, {
    stdio: [stdin ?? "ignore", "pipe", "pipe"],
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return error ? undefined : { status, output: (stdout + stderr).trim() };
}
