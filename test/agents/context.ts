import { openInput } from "../../src/io/input.js";
import { Progress } from "../../src/io/progress.js";
import { conversationsOf } from "../../src/layouts/conversations.js";
import { detectLayout } from "../../src/layouts/layout.js";
import { tokenCounter } from "../../src/policy/tokenizer.js";
import type { Message } from "../../src/transcript/outline.js";

/** The messages that ctxwin takes a session's client to send. */
export async function contextOf(path: string): Promise<readonly Message[]> {
  const [progress, options] = [new Progress(), { measuring: { count: tokenCounter("estimate") } }];
  const { source } = await openInput(path, progress);
  try {
    return (await conversationsOf(source, detectLayout(source, options), options, progress).next()).value.outline
      .messages;
  } finally {
    source.close();
  }
}

/** A word for each message: its calls or results, or else its role. */
export async function shapeOf(path: string): Promise<string> {
  const words = (await contextOf(path)).map(({ role, parts, note }) => {
    const ids = parts.flatMap((part) => ("id" in part ? [part.id] : [])).join("+");
    return note ? "note" : ids ? `${role === "tool" ? "<" : ">"}${ids}` : role;
  });
  return words.join(" ");
}
