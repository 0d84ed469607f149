import type { Dialect, Format, Reader } from "../../formats/shared/format.js";
import { someBlock } from "../../formats/shared/messages.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { asObject, type JsonObject, ROOT } from "../../json/value.js";
import { type Message, partsOf } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";
import { dialect } from "./dialect.js";
import { pi } from "./format.js";
import { NO_USAGE } from "./writer.js";

const OWN_ROLES = new Set<unknown>(["toolResult", "bashExecution", "branchSummary", "compactionSummary"]);

const dated = (message: unknown, like: unknown): unknown => ({
  ...asObject(message),
  timestamp: asObject(like).timestamp,
});

/** Each of pi's messages has a time, so an added one takes its neighbour's. */
const bareDialect: Dialect = {
  ...dialect,
  note(text, role, like) {
    const { api, provider, model } = asObject(like);
    const reply = role === "assistant" && { api, provider, model, usage: NO_USAGE, stopReason: "stop" };
    return dated({ ...asObject(dialect.note(text, role, like)), ...reply }, like);
  },
  carry: (results, like) => results.map((result) => dated(result, like)),
};

function reader(parts: PartReader): Reader {
  const read: { row: Row; message: Message; failed: boolean }[] = [];
  return {
    add(row, record) {
      if (record.excludeFromContext) return;
      const failed = record.stopReason === "aborted" || record.stopReason === "error";
      read.push({ row, message: parts.message(row, ROOT, dialect, record), failed });
    },
    finish() {
      const all = read.map(({ message }) => message);
      const answered = new Set(partsOf(all, "result").map(({ id }) => id));
      // pi does not send a failed reply. One whose calls did run is kept, so that their results still pair.
      for (const { row, message, failed } of read)
        if (failed && !partsOf([message], "call").some(({ id }) => answered.has(id))) row.use = "state";
      return { messages: read.flatMap(({ row, message }) => (row.use === "sent" ? [message] : [])) };
    },
  };
}

const isOwnBlock = (block: JsonObject): boolean =>
  (block.type === "toolCall" && "arguments" in block) || "thinkingSignature" in block;

const isOwnImage = (block: JsonObject): boolean => block.type === "image" && "data" in block && "mimeType" in block;

/** pi's messages without a session around them, as its extensions and its SDK hold them. */
export const piMessages: Format = {
  name: "pi-messages",
  traits: pi.traits,
  dialect: bareDialect,
  reader,
  claims: (record) =>
    record.role !== undefined &&
    (OWN_ROLES.has(record.role) ||
      someBlock(record.content, isOwnBlock) ||
      (typeof record.timestamp === "number" &&
        (("api" in record && "stopReason" in record) ||
          "customType" in record ||
          someBlock(record.content, isOwnImage)))),
};
