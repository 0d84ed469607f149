import { anthropic } from "../anthropic.js";
import type { Format } from "../format.js";
import { ClaudeReader, WANTED_KEYS } from "./reader.js";

const OWN_TYPES = /^(?:user|assistant|system|attachment|progress|queue-operation|last-prompt|custom-title|ai-title)$/;

export const claudeCode: Format = {
  name: "claude-code",
  isSession: true,
  traits: { adjacency: "reordered", heals: ["unanswered-call", "lone-surrogate"] },
  wantedKeys: WANTED_KEYS,
  dialect: anthropic.dialect,
  reader: (parts) => new ClaudeReader(parts),
  claims: (record) =>
    typeof record.type === "string" &&
    record.role === undefined &&
    (record.type === "file-history-snapshot" ||
      "leafUuid" in record ||
      (OWN_TYPES.test(record.type) && ("parentUuid" in record || "sessionId" in record || "session_id" in record)) ||
      ((record.type === "user" || record.type === "assistant") && "message" in record)),
};
