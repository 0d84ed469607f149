import { pushTo } from "../collections.js";
import { type Change, changesBetween, encode, RawJson, type RecordView, remove, set } from "../json/change.js";
import { asArray, type Path, textOf } from "../json/value.js";
import { proseAt } from "../transcript/contents.js";
import type { Replacement } from "../transcript/edits.js";
import { inputJson, inputPath, seenFrom, withPointer } from "../transcript/inputs.js";
import type { CallLocator, CopyLocator, ResultLocator } from "../transcript/locators.js";
import { contentPath, type Place, pathOf } from "../transcript/parts.js";
import { movePointers } from "../transcript/stubs.js";
import { stubChanges } from "./stub-changes.js";

// From an edit to the changes at one place of its part.

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

function inputsChanges(place: Place<CallLocator>, paths: readonly Path[], pointer: string, view: RecordView): Change[] {
  const json = withPointer(inputJson(view, place), paths, pointer);
  return [set(inputPath(place), place.locator.encoding === "json" ? json : new RawJson(json))];
}

/** Rewrites the JSON text of a value, which leaves the rest of its bytes as they are. */
export function rewriteJsonText(path: Path, view: RecordView, rewrite: (json: string) => string): Change[] {
  const json = view.raw(path);
  return json === undefined ? [] : [set(path, new RawJson(rewrite(json)))];
}

/** Each string is parsed, since another program may have escaped the pointer's slashes or letters. */
function repointed(json: string, moves: ReadonlyMap<string, string>): string {
  return json.replace(JSON_STRING, (literal) => {
    const text: string = JSON.parse(literal);
    const moved = movePointers(text, moves);
    return moved === text ? literal : JSON.stringify(moved);
  });
}

function contentChanges(edit: Replacement, place: Place, text: string, view: RecordView): Change[] {
  const [call, result] = [place as Place<CallLocator>, place as Place<ResultLocator>];
  if (edit.op === "stub") return stubChanges(edit, result, text, view);
  if (edit.op === "inputs") return inputsChanges(call, edit.paths, text, view);
  if (edit.op === "excerpt") return [proseAt(place, view) ?? []].flat().map(({ path }) => set(path, text));
  const { kind } = edit.part;
  const path = kind === "call" ? inputPath(call) : kind === "result" ? contentPath(result) : pathOf(place);
  return rewriteJsonText(path, seenFrom(place, view), (json) => repointed(json, edit.moves));
}

/**
 * The changes that put `text` at one place. `text` is the edit's own, with the names that the store gave its spills.
 */
export function replacementChanges(edit: Replacement, place: Place, text: string, view: RecordView): Change[] {
  return contentChanges(edit, place, text, view).map((change) => {
    if (!place.locator.frame || change.op !== "set") return change;
    const [head, , tail] = place.locator.frame(textOf(view.get(change.path)));
    return set(change.path, head + JSON.parse(encode(change.value)) + tail);
  });
}

export function emptyCopyChanges(copy: Place<CopyLocator>, view: RecordView): Change[] {
  const path = pathOf(copy);
  const old = copy.locator.emptied && view.get(path);
  return copy.locator.emptied ? changesBetween(path, old, copy.locator.emptied(old)) : [remove(path)];
}

/** Takes places out of a row that stays. */
export function removalChanges(places: readonly Place[], view: RecordView): Change[] {
  const removal = (place: Place): Change => {
    const { emptyValue } = place.locator;
    if (emptyValue !== undefined && place.index < 0) return set(pathOf(place), emptyValue);
    const sharesString = place.locator.leaves && places.filter(({ index }) => index === place.index).length === 1;
    const path = sharesString ? inputPath(place as Place<CallLocator>) : pathOf(place);
    return sharesString ? set(path, place.locator.leaves?.(textOf(view.get(path)))) : remove(path);
  };
  const byList = new Map<string, Place[]>();
  for (const place of places) pushTo(byList, [...place.base, ...place.locator.path].join("."), place);
  return [...byList.values()].flatMap((members) => {
    const { base, locator } = members[0] as Place;
    const list = [...base, ...locator.path];
    const emptied = locator.dropWhenEmpty && asArray(view.get(list)).length === members.length;
    return emptied ? [remove(list)] : members.map(removal);
  });
}
