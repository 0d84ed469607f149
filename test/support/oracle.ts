import type { Json } from "./dialects.js";

// Judges transcripts of any format by the shape of their JSON. Nothing here comes from src.

export interface Use {
  kind: "call" | "result";
  id: string;
  /** The record that holds it, counted from 0. */
  record: number;
  json: Json;
}

export const objectOf = (value: unknown): Json => (typeof value === "object" && value !== null ? (value as Json) : {});

const COPIES = /^(?:api-request.*|progress|event_msg|compacted|stream_event)$/;
const COPY_KEYS = /^(?:snapshots|modelResponses|lastModelResponse|lastProcessedResponse)$/;
const RESULT_KEYS = ["tool_call_id", "tool_use_id", "source_call_id"];

type Found = [kind: Use["kind"], id: unknown, json?: Json];

/** ShareGPT's turns have no ids, and go by their place. */
const NO_ID = "undefined";

/** The formats in which one object may hold a call and its result. */
function pairOf(json: Json, key: string): Found[] | undefined {
  const { id, name, args, state } = json;
  if (key === "toolCalls" && ("args" in json || "result" in json)) {
    const responses = [json.result ?? []].flat().flatMap((part) => objectOf(part).functionResponse ?? []);
    const results = responses.map(objectOf).map((response): Found => ["result", response.id, response]);
    return name ? [["call", id, { id, name, args }], ...results] : results;
  }
  const callId = state && (json.callID ?? json.toolCallId);
  if (!callId) return undefined;
  const isAnswered = /^(?:output-|completed|error)/.test(String(objectOf(state).status ?? state));
  return (isAnswered ? (["call", "result"] as const) : (["call"] as const)).map((kind) => [kind, callId]);
}

function useOf(json: Json, key: string): Found | undefined {
  const type = String(json.type);
  if (json.part_kind && json.tool_name) return [json.part_kind === "tool-call" ? "call" : "result", json.tool_call_id];
  if (json.tool_call_metadata) return [json.action ? "call" : "result", objectOf(json.tool_call_metadata).tool_call_id];
  if (key === "functionCall" || key === "functionResponse")
    return [key === "functionCall" ? "call" : "result", json.id ?? json.name];
  if (key === "toolUse" || key === "toolResult") return [key === "toolUse" ? "call" : "result", json.toolUseId];
  if (json.from === "function_call" || json.from === "observation")
    return [json.from === "function_call" ? "call" : "result", NO_ID];
  if (key === "tool_calls" || key === "toolCalls" || type === "tool_use" || type === "toolCall")
    return ["call", json.id ?? json.tool_call_id];
  if (type === "tool-call") return ["call", json.toolCallId];
  const callId = json.call_id ?? json.callId;
  if (callId) return [/_(?:output|result)$/.test(type) || json.$type === "functionResult" ? "result" : "call", callId];
  if (json.toolCallId) return ["result", json.toolCallId];
  const resultKey = RESULT_KEYS.find((name) => json[name]);
  return resultKey && type !== "system" ? ["result", json[resultKey]] : undefined;
}

/** Every call and result, in file order. One that its message, or Gemini CLI's log, repeats counts once. */
export function usesIn(records: readonly unknown[]): Use[] {
  const uses: Use[] = [];
  const isLog = records.some((record) => "projectHash" in objectOf(record));
  const add = ([kind, id, own]: Found, json: Json, record: number): void => {
    const isRepeat = uses.some((use) => (isLog || use.record === record) && use.kind === kind && use.id === id);
    if (id === json.name || id === NO_ID || !isRepeat) uses.push({ kind, id: String(id), record, json: own ?? json });
  };
  const visit = (value: unknown, key: string, record: number): void => {
    const json = objectOf(value);
    if (COPIES.test(String(json.type)) || COPY_KEYS.test(key)) return;
    const use = useOf(json, key);
    const found = Array.isArray(value) ? undefined : (pairOf(json, key) ?? (use && [use]));
    if (found) for (const each of found) add(each, json, record);
    else for (const [inner, member] of Object.entries(json)) visit(member, Array.isArray(value) ? key : inner, record);
  };
  for (const [index, record] of records.entries()) visit(record, "", index);
  return uses;
}

export const idsOf = (records: readonly unknown[], kind: Use["kind"]) =>
  usesIn(records).flatMap((use) => (use.kind === kind ? [use.id] : []));

/** Results without an open call, calls without a result, and parent ids that name no record. */
export function faultsIn(records: readonly unknown[]): string[] {
  const open: string[] = [];
  const faults: string[] = [];
  for (const { kind, id } of usesIn(records)) {
    if (kind === "call") open.push(id);
    else if (open.includes(id)) open.splice(open.lastIndexOf(id), 1);
    else faults.push(`orphan ${id}`);
  }
  const objects = records.map(objectOf);
  const known = new Set(objects.map((record) => record.uuid ?? record.id));
  const parents = objects.map((record) => record.parentUuid ?? record.parentId ?? record.leafUuid);
  const missing = parents.filter((parent) => parent && !known.has(parent));
  return [...faults, ...open.map((id) => `unanswered ${id}`), ...missing.map((id) => `missing ${id}`)];
}

/** OpenCode's export is one record, and the library takes the list in it. */
export const messagesIn = (records: readonly unknown[]) =>
  records.flatMap((record) => objectOf(record).messages ?? record);

export const withoutBom = (text: string) => text.replace(/^\uFEFF/, "");
export const isDocument = (text: string) => /^[[{]\r?\n/.test(text);

export function parseRecords(text: string): unknown[] {
  const body = withoutBom(text);
  if (isDocument(body)) return [JSON.parse(body)];
  return body.split("\n").flatMap((line) => (line.trim() === "" ? [] : [JSON.parse(line)]));
}
