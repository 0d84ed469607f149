import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { gunzip } from "../../src/io/compression.js";
import { run } from "../support/run.js";
import { CHAT, Workdir } from "../support/workdir.js";

const LONG = "a line\n".repeat(200_000);
const [FIRST, SECOND] = [gzipSync(LONG), gzipSync(CHAT)];
const padding = (bytes: number) => Buffer.alloc(bytes);

async function unpacked(parts: Buffer[], chunkBytes: number) {
  const whole = Buffer.concat(parts);
  const chunks = Array.from({ length: Math.ceil(whole.length / chunkBytes) }, (_, index) =>
    whole.subarray(index * chunkBytes, (index + 1) * chunkBytes),
  );
  const kept: Buffer[] = [];
  await gunzip(chunks, (chunk) => kept.push(chunk));
  return Buffer.concat(kept).toString();
}

test.each([1, 7, FIRST.length, FIRST.length + 1, 1e6])("members are read in chunks of %i bytes", async (size) => {
  for (const parts of [
    [FIRST, SECOND],
    [FIRST, padding(1), SECOND],
    [FIRST, padding(512), gzipSync(""), padding(3), SECOND, padding(99)],
  ])
    expect((await unpacked(parts, size)) === LONG + CHAT).toBe(true);
  for (const tail of [Buffer.from("x"), Buffer.from("text\n"), Buffer.from("\0\0text"), SECOND.subarray(0, 50)])
    await expect(unpacked([FIRST, tail], size)).rejects.toThrow("the gzip data is damaged");
});

test("a padded .gz on a pipe is read whole", () => {
  const input = Buffer.concat([gzipSync(CHAT.slice(0, 99)), padding(1e5), gzipSync(CHAT.slice(99))]);
  expect(new Workdir().ok("compact --preset none", { input }).stdout).toBe(CHAT);
});

test.each([
  ["xz -dk", "fd377a585a00"],
  ["bzip2 -dk", "425a6839"],
  ["unzip", "504b0304"],
  ["tar -xf", `${"00".repeat(257)}757374617200`],
])("another packing is refused with %s", async (command, magic) => {
  const bytes = Buffer.concat([Buffer.from(magic, "hex"), Buffer.from(CHAT)]);
  const dir = new Workdir({ "a.jsonl": bytes, "b.jsonl.gz": gzipSync(bytes) });
  for (const name of dir.files())
    expect(await run("repair", dir.path(name))).toMatchObject({
      status: "failed",
      error: expect.stringContaining(`Unpack it first with "${command}"`),
    });
});
