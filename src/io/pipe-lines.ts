import { NEWLINE } from "./lines.js";

export type PipeLine = { number: number } & ({ kind: "read"; bytes: Buffer } | { kind: "too-long" });

/** Each line as soon as it is whole. One over `maxBytes` is not held, and the lines after it are read as usual. */
export async function* pipeLines(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<PipeLine> {
  let pieces: Buffer[] = [];
  let [size, number] = [0, 0];
  function add(piece: Buffer): void {
    size += piece.length;
    if (size > maxBytes) pieces = [];
    else pieces.push(piece);
  }
  function finish(): PipeLine {
    number++;
    const line: PipeLine =
      size > maxBytes ? { number, kind: "too-long" } : { number, kind: "read", bytes: Buffer.concat(pieces) };
    [pieces, size] = [[], 0];
    return line;
  }

  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      yield finish();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (size > 0) yield finish();
}
