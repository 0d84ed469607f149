// The half of the sandbox that runs inside the namespace: takes a Job as its argument and prints a Run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { startMock } from "./mock.js";
import { scriptedModel } from "./scripted-model.js";
import type { Job, Run } from "./types.js";

const addresses = Object.values(networkInterfaces()).flat();
if (addresses.length === 0 || addresses.some((address) => !address?.internal)) {
  throw new Error("a client runs only in a loopback-only network namespace");
}

const { command, args, cwd, env, script } = JSON.parse(process.argv[2] ?? "") as Job;
const requests = await startMock(script && scriptedModel(script));
const child = spawn(command, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"], timeout: 120_000 });
const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
const run: Run = {
  exit: child.exitCode ?? child.signalCode,
  output: `${stderr}\n${stdout}`.trim(),
  requests,
};
process.stdout.write(JSON.stringify(run));
