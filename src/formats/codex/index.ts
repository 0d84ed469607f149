import { isObject } from "../../json/value.js";
import type { Format } from "../format.js";
import { openaiResponses } from "../openai-responses.js";
import { CodexReader } from "./reader.js";

const OWN_TYPES = new Set<unknown>(["session_meta", "response_item", "event_msg", "turn_context", "compacted"]);

export const codex: Format = {
  name: "codex",
  isSession: true,
  traits: { adjacency: "none", heals: ["unanswered-call"] },
  dialect: openaiResponses.dialect,
  reader: (parts) => new CodexReader(parts),
  claims: (record) => OWN_TYPES.has(record.type) && isObject(record.payload),
};
