import { isatty } from "node:tty";
import { answers } from "../frameworks/line-protocol.js";
import { writeToStdout } from "../io/output.js";
import type { Flags } from "./flags.js";
import { findConfig, loadOptions } from "./options.js";
import { print } from "./print.js";

/** Ends with stdin, or when stdout's reader has gone. */
export async function serve(flags: Flags): Promise<void> {
  const { common } = await loadOptions(findConfig(flags), flags);
  // A config is shared with the commands that read files.
  const { messagesAt, groupBy, maxWarnings, ...policy } = common;
  const options = { ...policy, format: flags.from, ...(flags.discard && { spills: false }) };
  if (isatty(0)) await print("stderr", ['Waiting for {"id": 1, "messages": [...]}, one request a line. Ctrl-D ends.']);
  for await (const answer of answers(process.stdin, options)) await writeToStdout(Buffer.from(`${answer}\n`));
}
