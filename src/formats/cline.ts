import { asString, type JsonObject } from "../json/value.js";
import type { Traits } from "../transcript/outline.js";
import { someBlock } from "./shared/messages.js";

// Cline stores its history as Anthropic's messages, whichever provider it talks to.

/** Before each request, Cline puts a message's results first and supplies any that are missing. */
export const CLINE_TRAITS: Traits = { adjacency: "reordered", fixesOnLoad: ["unanswered-call", "whitespace-reply"] };

export const isClineMessage = (message: JsonObject): boolean =>
  "modelInfo" in message ||
  someBlock(
    message.content,
    (block) => "call_id" in block || Boolean(asString(block.text)?.startsWith("<environment_details>")),
  );
