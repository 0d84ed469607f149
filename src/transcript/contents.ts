import type { RecordView } from "../json/change.js";
import { JsonBytes } from "../json/json-bytes.js";
import { asObject, isObject, type Path, textOf, tryParse } from "../json/value.js";
import { inputJson, seenFrom } from "./inputs.js";
import type { Payload } from "./locators.js";
import type { Message } from "./outline.js";
import { pageable } from "./pageable.js";
import { type CallPart, contentPath, type Part, type Place, pathOf, type ResultPart } from "./parts.js";
import type { ViewOf } from "./rows.js";

// Calls and results as text for a person or a model to read.

/** Keeps the file of dropped turns within what one string, and a small machine, can hold. */
const MAX_TURNS_CHARS = 32_000_000;
const BIG_INTEGER = /\d{16}/;

/** A result's payload. Where it may hold a big integer, which parsing would round, the text is the original JSON. */
export function exactPayload(result: ResultPart, row: RecordView): Payload {
  const view = seenFrom(result, row);
  const path = contentPath(result);
  const payload = result.locator.payload(view.get(path));
  const exact = payload.structured && BIG_INTEGER.test(payload.text) && view.raw(path);
  return exact ? { ...payload, text: exact } : payload;
}

/** One argument after another, with strings unescaped so that they can be paged through and searched. */
export function inputText(call: CallPart, view: RecordView): string {
  const json = inputJson(view, call);
  const input = call.invalidArguments ? undefined : tryParse(json);
  if (!isObject(input)) return typeof input === "string" ? input : json;
  const written = new JsonBytes(Buffer.from(json));
  return Object.entries(input)
    .map(([key, value]) => {
      const text = typeof value === "string" ? value : (written.raw([key]) ?? "");
      return `${key}:${text.includes("\n") ? "\n" : " "}${text}`;
    })
    .join("\n");
}

/** The text of a part and its path, whether the part is a plain string or a block that holds one. */
export function proseAt(place: Place, view: RecordView): { path: Path; text: string } | undefined {
  const value = view.get(pathOf(place));
  if (typeof value === "string") return { path: pathOf(place), text: value };
  const block = asObject(value);
  const key = (place.index < 0 ? ["text"] : ["text", "content", "Text"]).find(
    (name) => typeof block[name] === "string",
  );
  return key === undefined ? undefined : { path: [...pathOf(place), key], text: block[key] as string };
}

export const imageFilesOf = ({ files, images }: ResultPart): readonly string[] => files.slice(files.length - images);

export function mediaFilesOf(part: Part): readonly string[] {
  return part.kind === "result" ? imageFilesOf(part) : (part.media ?? []).flatMap(({ file }) => file ?? []);
}

const mediaLines = (part: Part): string[] => mediaFilesOf(part).map((file) => `(image: ${file}, beside this file)`);
const resultText = (result: ResultPart, view: RecordView): string => pageable(exactPayload(result, view).text);

/** The content of a fold's spill file. Each of the calls must have a result. */
export function roundsText(calls: readonly CallPart[], viewOf: ViewOf): string {
  const sections = calls.flatMap((call, index) => {
    const result = call.result as ResultPart;
    return [
      `=== call ${index + 1}: ${call.tool} ===`,
      inputText(call, viewOf(call.row)),
      `=== result ${index + 1} ===`,
      resultText(result, viewOf(result.row)),
      ...mediaLines(result),
    ];
  });
  return `${sections.join("\n")}\n`;
}

function sectionOf(part: Part, { role }: Message): string[] {
  if (part.kind === "reasoning" || (part.kind === "text" && part.blank)) return [];
  if (part.kind === "media") return [`=== ${role} ===`, ...(part.media ? mediaLines(part) : ["(a linked file)"])];
  const view = (part.kind === "result" ? part.call : part)?.reread?.(part.row);
  if (!view) return [];
  if (part.kind === "call") return [`=== call: ${part.tool} ===`, inputText(part, view)];
  if (part.kind === "result") return [`=== result: ${part.tool} ===`, resultText(part, view), ...mediaLines(part)];
  return [`=== ${role} ===`, proseAt(part, view)?.text ?? textOf(view.get(pathOf(part)))];
}

/** The spill file of the turns that a budget dropped, without their reasoning. */
export function turnsText(messages: readonly Message[]): string {
  const newestFirst: string[] = [];
  let room = MAX_TURNS_CHARS;
  for (const message of messages.toReversed()) {
    if (room < 0) {
      newestFirst.push("(Still earlier messages are too many for this file.)");
      break;
    }
    const text = message.parts.flatMap((part) => sectionOf(part, message)).join("\n");
    room -= text.length;
    if (text) newestFirst.push(text);
  }
  return `${newestFirst.reverse().join("\n")}\n`;
}
