import { cacheMarkOf } from "../formats/shared/cache-marks.js";
import { plainText, textLike } from "../formats/shared/media.js";
import { type Change, changesBetween, type RecordView, remove, set } from "../json/change.js";
import { asArray, asObject, isObject, type Path } from "../json/value.js";
import type { StubEdit } from "../transcript/edits.js";
import type { ResultLocator } from "../transcript/locators.js";
import { contentPath, type Place } from "../transcript/parts.js";

const isText = (block: unknown): boolean => plainText(block) !== undefined;

function textBlock(blocks: readonly unknown[], text: string): unknown {
  const model = blocks.find(isText);
  if (model === undefined) return textLike(blocks[0], text);
  if (!isObject(model)) return text;
  return model.type === undefined ? { text } : { type: model.type, text };
}

/** One text block takes the place of all blocks but the `kept`, and takes over their cache mark. */
function blockChanges(path: Path, blocks: readonly unknown[], kept: readonly unknown[], text: string): Change[] {
  const cut = [...blocks.keys()].filter((index) => !kept.includes(blocks[index]));
  const marked = asObject(cut.map((index) => blocks[index]).findLast(cacheMarkOf));
  const [key] = cacheMarkOf(marked) ?? [];
  const block = textBlock(blocks, text);
  const stub = key && isObject(block) ? { ...block, [key]: marked[key] } : block;
  return cut.map((index, at) => (at === 0 ? set([...path, index], stub) : remove([...path, index])));
}

/** Puts `text` in place of a result's content. */
export function stubChanges(edit: StubEdit, place: Place<ResultLocator>, text: string, view: RecordView): Change[] {
  const path = contentPath(place);
  let parsed: unknown;
  const old = (): unknown => (parsed ??= view.get(path));
  const kept = edit.keepsMedia ? place.locator.payload(old()).media.map(({ block, stored = block }) => stored) : [];
  const keepsSome = kept.length > 0 || edit.part.holdsCacheMark;
  if (keepsSome && Array.isArray(old())) return blockChanges(path, asArray(old()), kept, text);

  // Where the content is an object, its images and marked blocks lie in one of its lists, with the text or apart from it.
  const members = keepsSome ? Object.entries(asObject(old())) : [];
  const mustStay = (block: unknown): boolean => kept.includes(block) || cacheMarkOf(block) !== undefined;
  const [key, list] = members.find(([, member]) => asArray(member).some(mustStay)) ?? [];
  const stub = place.locator.wrap(text, old);
  if (key !== undefined && (kept.length === 0 || asArray(list).some(isText))) {
    // Another member may repeat the list's text.
    const repeats = Object.entries(asObject(stub)).filter(([name, value]) => name !== key && value === text);
    return [
      ...blockChanges([...path, key], asArray(list), kept, text),
      ...repeats.map(([name]) => set([...path, name], text)),
    ];
  }
  if (!isObject(stub)) return [set(path, stub)];
  return changesBetween(path, old(), key === undefined ? stub : { ...stub, [key]: list });
}
