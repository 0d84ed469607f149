import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { fixture } from "../support/files.js";

const LINES = readFileSync(fixture("session.jsonl"), "utf8")
  .split("\n")
  .filter((line) => line.includes('"parentUuid"'));

const uuid = (number: number) => `00000000-0000-4000-8000-${number.toString(16).padStart(12, "0")}`;

/**
 * Repeats the demo session as one Claude Code session of about `bytes`. Every result is made distinct, also
 * between files of different `seed`, so that the store cannot shorten the work.
 */
export function generateSession(path: string, bytes: number, seed = 0): void {
  const fd = openSync(path, "w");
  for (let [count, written] = [0, 0]; written < bytes; count++) {
    const copy = Math.floor(count / LINES.length);
    const record = JSON.parse(LINES[count % LINES.length].replace(/"(toolu|msg)_(?=\w)/g, `"$1_${copy}x`));
    Object.assign(record, { parentUuid: count > 0 ? uuid(count) : null, uuid: uuid(count + 1) });
    for (const block of Array.isArray(record.message?.content) ? record.message.content : []) {
      if (block.type === "tool_result" && typeof block.content === "string") block.content += ` #${seed}.${count}`;
    }
    const line = Buffer.from(`${JSON.stringify(record)}\n`);
    writeFileSync(fd, line);
    written += line.length;
  }
  closeSync(fd);
}
