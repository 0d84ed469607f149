import { expect } from "vitest";
import type { FilesystemBackend, MemoryBackend } from "../../src/index.js";
import { log, pointerIn } from "./conversations.js";

// What the mock models do: 30 tool calls, one of which floods the context and is then read back.

export const STEPS = 30;
const FLOOD = 5;
export const FLOODED = log(FLOOD, 2500);
export const buildLog = (job: number) => (job === FLOOD ? FLOODED : log(job));

/** The model's next call, from its step and the last result that it was sent. Undefined once it is done. */
export function nextCall(step: number, lastResult: unknown) {
  if (step >= STEPS) return undefined;
  const id = `call_${step}`;
  if (step === FLOOD + 1) return { id, name: "read_result", args: { path: pointerIn(lastResult) } };
  return { id, name: "build", args: { job: step } };
}

export type Script = (step: number, lastResult: unknown) => { id: string; name: string; args: object } | undefined;

export const readFrom = (backend: MemoryBackend | FilesystemBackend, path: string) =>
  backend.read(path) ?? "no such file";

/** `requests` are the texts of the results in each request. Untouched, the last would pass 250,000 characters. */
export function expectBoundedAndReadBack(requests: string[][]) {
  expect(requests).toHaveLength(STEPS + 1);
  expect(requests[FLOOD + 1]?.at(-1)).toContain(`Output of build (call call_${FLOOD})`);
  expect(requests[FLOOD + 2]?.at(-1)).toBe(FLOODED);
  expect(requests.at(-1)?.at(-1)).toBe(log(STEPS - 1));
  const withoutReadBack = requests.map((results) => results.filter((text) => text !== FLOODED).join("").length);
  expect(Math.max(...withoutReadBack)).toBeLessThan(7000);
  expect(requests.filter((results) => results.includes(FLOODED)).length).toBeLessThanOrEqual(3);
}
