// The baseline: read a file and JSON.parse each line, on one thread, and do nothing else.
import { openSync, readSync } from "node:fs";

const fd = openSync(process.argv[2], "r");
let buffer = Buffer.allocUnsafe(4 << 20);
let held = 0;
for (;;) {
  const read = readSync(fd, buffer, held, buffer.length - held, null);
  if (read === 0) break;
  const view = buffer.subarray(0, held + read);
  let start = 0;
  for (let end = view.indexOf(10); end >= 0; end = view.indexOf(10, start)) {
    if (end > start) JSON.parse(view.toString("utf8", start, end));
    start = end + 1;
  }
  held = view.length - start;
  if (held === buffer.length) buffer = Buffer.allocUnsafe(held * 2);
  view.copy(buffer, 0, start);
}
