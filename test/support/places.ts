import type { Json } from "./dialects.js";
import { objectOf } from "./oracle.js";

// Where each format keeps the things that an edit may change. `selector` in json-tree.ts explains the patterns.

export interface Places {
  /** The value that a stub replaces. */
  results?: string[];
  /** What says how a result is encoded, and so changes with it. */
  resultTypes?: string[];
  /** A call's arguments, and each repeat of them. */
  inputs?: string[];
  reasoning?: string[];
  /** Keys that go once the calls or results under them have gone. */
  holders?: string[];
  /** What goes with a stubbed result in its own record: display copies and attached images. */
  copies?: string[];
  /** Display copies in a record of their own, which are emptied. */
  echoes?: string[];
  /** The id of the call that such a record echoes. */
  echoedIds?: string[];
  /** The ids of other records. */
  links?: string[];
  /** Numbers that count lines. */
  ordinals?: string[];
  usage?: string[];
  /** Parts that only mark a step, and say nothing to the model. */
  markers?: string[];
  /** Later changes to a message, which go with it. */
  amendments?: string[];
  /** What a record shares with others that repeat its content, so that an edit of one is an edit of all. */
  repeatKeys?: (record: Json) => unknown[];
  /** What the records of one message share, where it is stored as several. */
  messageId?: (record: Json) => unknown;
  /** Whether the record may go along with others, though no edit names it. */
  goesAlong?: (record: Json, index: number, records: Json[]) => boolean;
}

const anthropic = {
  results: ["content.*[tool_result].content"],
  inputs: ["content.*[tool_use].input"],
  reasoning: ["content.*[thinking|redacted_thinking]"],
};

const openaiChat = {
  results: ["[tool|function].content"],
  inputs: ["tool_calls.*.function.arguments", "tool_calls.*.custom.input", "function_call.arguments"],
  reasoning: ["[assistant].reasoning_content|reasoning|reasoning_details|thinking_blocks"],
  holders: ["tool_calls|function_call"],
};

const openaiResponses = {
  results: [
    "[function_call_output|custom_tool_call_output|apply_patch_call_output].output",
    "[shell_call_output|local_shell_call_output].output",
    "[function_call_result].output",
  ],
  inputs: [
    "[function_call].arguments",
    "[custom_tool_call].input",
    "[shell_call|local_shell_call].action",
    "[apply_patch_call].operation",
  ],
  reasoning: ["[reasoning]"],
};

const gemini = {
  results: ["functionResponse|function_response.response"],
  inputs: ["functionCall|function_call.args"],
  reasoning: ["parts.*[thought:|thoughtSignature:|thought_signature:]"],
  copies: ["functionResponse|function_response.parts"],
};

const idsIn = (record: Json) => JSON.stringify(record).match(/"id":"[^"]+"/g) ?? [];
const eventOf = ({ type, payload }: Json) => (type === "event_msg" ? String(objectOf(payload).type) : undefined);
const CODEX_STATE = ["token_count", "thread_settings_applied"];

export const PLACES: Record<string, Places> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  "ai-sdk": {
    results: ["[tool-result].output.value", "[tool-result].result"],
    resultTypes: ["[tool-result].output.type"],
    inputs: ["[tool-call].input|args"],
    reasoning: ["content.*[reasoning]"],
  },
  bedrock: {
    results: ["toolResult.content"],
    inputs: ["toolUse.input"],
    reasoning: ["content.*.reasoningContent"],
  },
  gemini,
  sharegpt: { results: ["[observation].value"], inputs: ["[function_call].value"] },
  atif: {
    results: ["observation.results.*.content"],
    inputs: ["tool_calls.*.arguments"],
    reasoning: ["[agent].reasoning_content"],
    holders: ["[agent].tool_calls|observation"],
    ordinals: ["step_id"],
  },
  "ai-sdk-ui": {
    results: ["parts.*[toolCallId:].output|errorText"],
    inputs: ["parts.*[toolCallId:].input"],
    reasoning: ["parts.*[reasoning]"],
    markers: ["parts.*[step-start]"],
  },
  "gemini-cli": {
    ...gemini,
    inputs: [...gemini.inputs, "toolCalls.*.args"],
    copies: [...gemini.copies, "toolCalls.*.resultDisplay"],
    holders: ["toolCalls"],
    markers: ["content.*[thought:]"],
    amendments: ["updates.*"],
    repeatKeys: idsIn,
    // A reply's first line, written before it had any calls.
    goesAlong: ({ type, content, toolCalls }) => type === "gemini" && content === "" && !toolCalls,
  },
  opencode: {
    results: ["[tool].state.output|error"],
    inputs: ["[tool].state.input"],
    reasoning: ["parts.*[reasoning]"],
    copies: ["[tool].state.attachments", "state.metadata.display|preview|output"],
    markers: ["parts.*[step-start|step-finish]"],
    usage: ["info.tokens.total|input|output", "info.tokens.cache.read|write"],
  },
  "pydantic-ai": {
    results: ["[tool-return|retry-prompt].content"],
    inputs: ["[tool-call].args"],
    reasoning: ["parts.*[thinking]"],
    // It is a message of its own inside a request.
    markers: ["parts.*[system-prompt]"],
  },
  "agent-framework": {
    results: ["[function_result].result|items", "contents.*[callId:].result"],
    inputs: ["[function_call].arguments", "contents.*[callId:].arguments"],
    reasoning: ["contents.*[text_reasoning]"],
  },
  openhands: {
    results: ["[observation:].content"],
    inputs: ["[tool_call_metadata:].args", ...openaiChat.inputs],
    copies: ["extras.old_content|new_content|diff", "[observation:].message"],
    // The model's words lie inside the action, and go with it.
    markers: ["choices.*.message.content"],
    repeatKeys: (record) => JSON.stringify(record).match(/"id":"response-[^"]+"/g) ?? [],
  },
  generic: {
    results: ["toolResults.*.content"],
    inputs: ["toolCalls.*.arguments"],
    holders: ["toolCalls|toolResults"],
  },
  langchain: {
    results: ["[tool|tool_call_id:].content|content_blocks"],
    inputs: [
      "tool_calls|tool_call_chunks.*.args",
      "[tool_call].args",
      "[function_call].arguments",
      ...anthropic.inputs,
      ...openaiChat.inputs,
    ],
    reasoning: ["additional_kwargs.reasoning_content", "content|content_blocks.*[reasoning]", ...anthropic.reasoning],
    holders: ["additional_kwargs.tool_calls", "[assistant].tool_calls"],
  },
  "claude-code": {
    ...anthropic,
    messageId: ({ message }) => objectOf(message).id,
    copies: ["$.toolUseResult|tool_use_result"],
    links: [
      "$.parentUuid|leafUuid|logicalParentUuid",
      "compactMetadata.preservedMessages|preservedSegment",
      "preservedMessages.uuids|allUuids",
      "preservedSegment.headUuid|tailUuid",
    ],
    usage: [
      "$.message.usage.input_tokens|cache_creation_input_tokens|cache_read_input_tokens|output_tokens|iterations",
    ],
    goesAlong: (record, _, records) =>
      records.some((other) => other !== record && record.uuid && other.uuid === record.uuid),
  },
  codex: {
    ...openaiResponses,
    echoes: [
      "$[event_msg].payload.aggregated_output|formatted_output|stdout|stderr",
      "$[event_msg].payload.item.aggregated_output|formatted_output|stdout|stderr",
      "payload|item.result.content",
      "payload|item.result.Ok.content",
    ],
    echoedIds: ["$.payload.call_id", "$.payload.item.id|call_id"],
    ordinals: ["$.ordinal", "$[session_meta].payload.subagent_history_start_ordinal"],
    usage: ["last_token_usage.input_tokens|cached_input_tokens|output_tokens|total_tokens"],
    goesAlong: (record, index, records) =>
      (record.type === "event_msg" && !CODEX_STATE.includes(eventOf(record) ?? "")) ||
      (index > 0 && records.slice(index).some((later) => eventOf(later) === "thread_rolled_back")),
  },
  "pi-messages": {
    results: ["[toolResult].content"],
    inputs: ["[toolCall].arguments"],
    reasoning: ["content.*[thinking]"],
  },
  pi: {
    results: ["[toolResult].content", "$[context_edit].replacement.content"],
    inputs: ["[toolCall].arguments"],
    reasoning: ["content.*[thinking]"],
    copies: ["$.message[toolResult].details"],
    links: ["$.parentId|fromId|firstKeptEntryId"],
    ordinals: ["$.firstKeptEntryIndex"],
    usage: ["$.message.usage.input|output|cacheRead|cacheWrite|totalTokens"],
    goesAlong: (record, _, records) =>
      "targetId" in record || records.some(({ type, targetId }) => type === "context_edit" && targetId === record.id),
  },
};
