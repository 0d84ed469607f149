import { CtxwinError } from "../errors.js";
import { someBlock } from "../formats/shared/messages.js";
import { isCodeOutput } from "../formats/shared/tool-use.js";
import { asObject, asString, isObject, type JsonObject } from "../json/value.js";

interface Unsupported {
  what: string;
  /** Sees a line of the file, its one document, or a message. */
  matches(record: JsonObject): boolean;
  next?: string;
}

const has = (record: unknown, ...keys: string[]): boolean => isObject(record) && keys.every((key) => key in record);
const hasBlock = (record: JsonObject, test: (block: JsonObject) => boolean): boolean =>
  someBlock(record.content, test) || someBlock(record.messages, ({ content }) => someBlock(content, test));
const isSmolagentsCall = ({ role }: JsonObject): boolean => role === "tool-call";
const FROM_SPANS = "Spans are no conversation. Export the messages of a model call instead.";

/** Files that ctxwin recognises but cannot read. Several resemble a supported format, so they are checked for first. */
const UNSUPPORTED: readonly Unsupported[] = [
  { what: "a Factory Droid session", matches: ({ type, title }) => type === "session_start" && title !== undefined },
  { what: "a Qwen Code session", matches: (record) => "parentUuid" in record && has(record.message, "parts") },
  {
    what: "an iFlow session",
    matches: (record) => "parentUuid" in record && /^session-[0-9a-f-]{36}$/.test(asString(record.sessionId) ?? ""),
  },
  { what: "a Copilot CLI session", matches: ({ type, data }) => type === "session.start" && isObject(data) },
  {
    what: "an Amp thread",
    matches: (record) => hasBlock(record, (block) => has(block, "toolUseID", "run")),
  },
  { what: "a Cursor conversation", matches: (record) => has(record, "bubbles") || has(record, "bubbleId") },
  {
    what: "a Cursor transcript",
    matches: (record) => Object.keys(record).join() === "role,message" && has(record.message, "content"),
  },
  {
    what: "the event stream of Cursor's CLI",
    matches: (record) => record.type === "tool_call" && has(record, "subtype", "call_id", "tool_call"),
  },
  {
    what: "the event stream of Factory Droid",
    matches: (record) => record.type === "tool_call" && has(record, "messageId", "toolId", "toolName"),
  },
  {
    what: "a DeepSeek Harness session",
    matches: (record) =>
      has(record, "createdAt", "delegationDepth") || (record.type === "tool/call" && "data" in record),
  },
  {
    what: "a Windsurf transcript",
    matches: (record) =>
      has(record, "status", "type") && (has(record.user_input, "user_response") || has(record, "planner_response")),
  },
  {
    what: "a VS Code chat session",
    matches: (record) => has(record.v ?? record, "requests", "responderUsername"),
  },
  {
    what: "a Continue session with tool calls",
    matches: (record) => has(record, "toolCallStates") || someBlock(record.history, (item) => "toolCallStates" in item),
  },
  { what: "a Semantic Kernel chat history", matches: (record) => has(record.Role, "Label") && "Items" in record },
  {
    what: "an ADK eval set",
    matches: (record) => has(record, "eval_set_id", "eval_cases") || has(record, "evalSetId", "evalCases"),
  },
  {
    what: "a smolagents run",
    matches: (record) => isSmolagentsCall(record) || someBlock(record.intermediate_steps, isSmolagentsCall),
  },
  { what: "an AG2 chat that runs code blocks", matches: isCodeOutput },
  {
    what: "a table of messages that keeps its tool calls in a string",
    matches: ({ role, tool_calls }) => role !== undefined && /^\[\s{0,9}\{/.test(asString(tool_calls) ?? ""),
    next: `Decode them first: jq -c '.tool_calls |= (fromjson? // null)'`,
  },
  { what: "a ChatGPT export", matches: (record) => has(record, "mapping", "current_node") },
  { what: "a claude.ai export", matches: ({ chat_messages }) => someBlock(chat_messages, (turn) => "sender" in turn) },
  {
    what: "Cline's display log",
    matches: (record) => has(record, "ts", "say") && record.type === "say",
    next: "Name the api_conversation_history.json beside it.",
  },
  {
    what: "the event stream of codex exec",
    matches: ({ type }) => type === "thread.started",
    next: 'Name its rollout, which "ctxwin sessions" lists.',
  },
  { what: "a LangSmith run", matches: (record) => has(record, "run_type", "inputs", "trace_id"), next: FROM_SPANS },
  {
    what: "LLaMA-Factory v1 data",
    matches: (record) => hasBlock(record, (block) => block.type === "text" && "value" in block && !("text" in block)),
    next: "Convert it to OpenAI's chat messages first.",
  },
  {
    what: "a dataset that keeps its messages in a string",
    matches: ({ messages }) => /^\[\s{0,9}\{.{0,200}?"role":/s.test(asString(messages) ?? ""),
    next: "Decode it first: jq -c '.messages |= fromjson'",
  },
  {
    what: "a Langfuse trace",
    matches: ({ observations }) => someBlock(observations, (span) => "traceId" in span || "trace_id" in span),
    next: FROM_SPANS,
  },
  {
    what: "an OpenTelemetry trace",
    matches: (record) =>
      (has(record, "resourceSpans") ||
        has(record, "traceId", "spanId") ||
        has(record, "trace_id", "span_id") ||
        has(record.context, "trace_id", "span_id")) &&
      /"(?:gen_ai|llm|openinference|ai)\./.test(JSON.stringify(record.attributes ?? record.resourceSpans ?? "")),
    next: FROM_SPANS,
  },
];

const SAMPLED_MEMBERS = 20;

/** The refusal that names what a record belongs to, where that is known. */
export function unsupportedError(value: unknown): CtxwinError | undefined {
  const records = (Array.isArray(value) ? value.slice(0, SAMPLED_MEMBERS) : [value]).map(asObject);
  const unsupported = UNSUPPORTED.find(({ matches }) => records.some(matches));
  return (
    unsupported &&
    new CtxwinError(`this is ${unsupported.what}, which ctxwin does not support. ${unsupported.next ?? ""}`.trim())
  );
}

export function refuseUnsupported(value: unknown): void {
  const error = unsupportedError(value);
  if (error) throw error;
}
