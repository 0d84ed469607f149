import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { unzstd } from "../../src/io/compression.js";
import { homeWithSessions, IDS } from "../agents/home.js";
import { fixture } from "../support/files.js";
import { CHAT, fixtureText, Workdir } from "../support/workdir.js";

/** The `zstd` command's packing of the stored version 1 original. */
const PACKED = readFileSync(fixture("stored/original.jsonl.zst"));
const ORIGINAL = fixtureText("stored/v1/original.jsonl");

/** A frame with one uncompressed block, which holds up to 128 KiB. */
function frame(text: string) {
  const block = Buffer.alloc(3);
  block.writeUIntLE(Buffer.byteLength(text) * 8 + 1, 0, 3);
  return Buffer.concat([Buffer.from("28b52ffd0058", "hex"), block, Buffer.from(text)]);
}

async function unpacked(whole: Buffer, chunkBytes: number) {
  const chunks = Array.from({ length: Math.ceil(whole.length / chunkBytes) }, (_, index) =>
    whole.subarray(index * chunkBytes, (index + 1) * chunkBytes),
  );
  const kept: Buffer[] = [];
  await unzstd(chunks, (chunk) => kept.push(Buffer.from(chunk)));
  return Buffer.concat(kept).toString();
}

test.each([1, 7, PACKED.length, 1e6])("frames are read in chunks of %i bytes, and damage is refused", async (size) => {
  expect(await unpacked(Buffer.concat([PACKED, frame("a\n"), PACKED]), size)).toBe(`${ORIGINAL}a\n${ORIGINAL}`);
  for (const bytes of [PACKED.subarray(0, 99), Buffer.concat([PACKED, Buffer.from("some text\n")])])
    await expect(unpacked(bytes, size)).rejects.toThrow("the zstd data is damaged");
});

test("a flipped bit is refused, or changes nothing", async () => {
  for (let bit = 0; bit < PACKED.length * 8; bit += 37) {
    const flipped = Buffer.from(PACKED);
    flipped[bit >> 3] ^= 1 << (bit & 7);
    const outcome = await unpacked(flipped, 1e6).catch((error) => error);
    if (outcome !== ORIGINAL) expect(outcome.message).toMatch(/^the zstd data/);
  }
});

test("a frame that ends between blocks, or inside its checksum, is refused", async () => {
  const unfinished = frame("a\n");
  unfinished[6] &= ~1;
  for (const bytes of [unfinished, PACKED.subarray(0, -1), PACKED.subarray(0, -4)])
    await expect(unpacked(bytes, 1e6)).rejects.toThrow("it is cut short");
});

test("skippable frames are skipped", async () => {
  const skippable = Buffer.from("502a4d1803000000616263", "hex");
  expect(await unpacked(Buffer.concat([skippable, frame("a\n"), skippable, frame("b\n")]), 5)).toBe("a\nb\n");
});

test("a match may reach back over 64 MiB, and a window over 128 MiB is refused with a remedy", async () => {
  const block = (type: number, size: number, body: Buffer, isLast = 0) => {
    const header = Buffer.alloc(3);
    header.writeUIntLE(size * 8 + type * 2 + isLast, 0, 3);
    return Buffer.concat([header, body]);
  };
  const spaces = Array(768).fill(block(1, 2 ** 17, Buffer.from(" ")));
  // No literals, and one match of 3 bytes with offset code 26, whose extra bits follow (RFC 8878, 3.1.1.3.2).
  const sequence = Buffer.from([0, 1, 0x54, 0, 26, 0, 0, 0, 0, 0]);
  sequence.writeUInt32LE(96 * 2 ** 20 + 3 + 3, 6);
  const blocks = [block(0, 3, Buffer.from("abc")), ...spaces, block(2, sequence.length, sequence, 1)];
  let tail = "";
  await unzstd([Buffer.from("28b52ffd0088", "hex"), Buffer.concat(blocks)], (chunk) => {
    tail = (tail + chunk.subarray(-4)).slice(-4);
  });
  expect(tail).toBe(" abc");
  await expect(unpacked(Buffer.from("28b52ffd0090010000", "hex"), 1e6)).rejects.toThrow("zstd -d --long=31");
});

test("a walk finds a .zst, writes it plain, and never replaces it", () => {
  const dir = new Workdir({ "logs/a.jsonl.zst": frame(CHAT), "logs/b.jsonl": CHAT });
  dir.ok("compact logs --out-dir out");
  expect(dir.ok("restore out/a.jsonl").stdout).toBe(CHAT);
  expect(dir.report("compact logs --in-place").report.total).toMatchObject({ ok: 1, skipped: 1, failed: 0 });
  expect(dir.report("compact logs/a.jsonl.zst --fork").file?.output).toBe("logs/a.compact.jsonl");
  for (const flag of ["--in-place", "-o b.zst"]) dir.refuses(`compact logs/a.jsonl.zst ${flag}`, "does not write it");
});

test("a packed rollout is listed, and forked to a plain one", () => {
  const { dir, paths, home } = homeWithSessions();
  dir.write(`${paths.codex}.zst`, frame(dir.read(paths.codex)));
  rmSync(dir.path(paths.codex));
  const { file } = dir.report("compact --latest", home);
  expect(file).toMatchObject({ output: expect.stringMatching(/rollout-.*\.jsonl$/), warnings: [] });
  expect(JSON.parse(dir.ok("sessions --json", home).stdout).sessions[0].forkOf).toBe(IDS.codex);
});
