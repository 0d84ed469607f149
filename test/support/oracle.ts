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
const RESULT_KEYS = ["tool_call_id", "tool_use_id"];

function useOf(json: Json, key: string): [Use["kind"], unknown] | undefined {
  const type = String(json.type);
  if (key === "functionCall" || key === "functionResponse")
    return [key === "functionCall" ? "call" : "result", json.id ?? json.name];
  if (key === "toolUse" || key === "toolResult") return [key === "toolUse" ? "call" : "result", json.toolUseId];
  if (key === "tool_calls" || key === "toolCalls" || type === "tool_use" || type === "toolCall")
    return ["call", json.id];
  if (type === "tool-call") return ["call", json.toolCallId];
  if (json.call_id) return [type.endsWith("_output") ? "result" : "call", json.call_id];
  if (json.toolCallId) return ["result", json.toolCallId];
  const resultKey = RESULT_KEYS.find((name) => json[name]);
  return resultKey && type !== "system" ? ["result", json[resultKey]] : undefined;
}

/** Every call and result, in file order. A call that its message repeats counts once. */
export function usesIn(records: readonly unknown[]): Use[] {
  const uses: Use[] = [];
  const visit = (value: unknown, key: string, record: number): void => {
    const json = objectOf(value);
    if (COPIES.test(String(json.type))) return;
    const [kind, id] = (!Array.isArray(value) && useOf(json, key)) || [];
    if (!kind)
      for (const [inner, member] of Object.entries(json)) visit(member, Array.isArray(value) ? key : inner, record);
    else if (id === json.name || !uses.some((use) => use.record === record && use.kind === kind && use.id === id))
      uses.push({ kind, id: String(id), record, json });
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

export function parseRecords(text: string): unknown[] {
  const body = text.replace(/^\uFEFF/, "");
  if (/^[[{]\r?\n/.test(body)) return [JSON.parse(body)];
  return body.split("\n").flatMap((line) => (line.trim() === "" ? [] : [JSON.parse(line)]));
}

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const LEAF = new RegExp(String.raw`(?:${STRING}\s*:\s*)?(?:${STRING}(?!\s*:)|[\w.+-]+)|${STRING}`, "g");
/** Links, usage figures, emptied display copies and the keys that frame a stub or a note. */
const MAY_CHANGE =
  /\[ctxwin: |^"(?:\w*Uuid|parentId|fromId|firstKeptEntry\w+|ordinal|\w*_tokens|totalTokens|input|output|cache\w+)"\s*:\s*(?:\d+|null|"[\w-]+")$|^"type"\s*:\s*"(?:error-|input_)?text"$|^"role":"(?:user|model|assistant)"$|^"type":"(?:message|human|ai)"$|:\s*""$|^"(?:\w+|[0-9a-f-]{36})"$/;

function isSubsequence(short: readonly string[], long: readonly string[]): boolean {
  let matched = 0;
  for (const leaf of long) if (leaf === short[matched]) matched++;
  return matched === short.length;
}

/** The output's lines that are not an input line with some values left out or replaced, in the input's order. */
export function tamperedLines(input: string, output: string): string[] {
  const split = (text: string) => (/^[[{]\r?\n/.test(text) ? [text] : text.replace(/^\uFEFF/, "").split("\n"));
  const leavesOf = (line: string) => (line.match(LEAF) ?? []).filter((leaf) => !MAY_CHANGE.test(leaf));
  const originals = split(input);
  let next = 0;
  return split(output).filter((line) => {
    if (line.trim() === "") return false;
    // A note is a new record, whose only text is its own.
    if (/"(?:text|content)":"\[ctxwin: [^"]*\]"/.test(line) && usesIn([JSON.parse(line)]).length === 0) return false;
    const leaves = line === originals[next] ? [] : leavesOf(line);
    for (let index = next; index < originals.length; index++) {
      const original = originals[index] ?? "";
      if (line !== original && (original.trim() === "" || !isSubsequence(leaves, leavesOf(original)))) continue;
      next = index + 1;
      return false;
    }
    return true;
  });
}
