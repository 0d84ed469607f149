import { pushTo } from "../collections.js";
import { type Change, RawJson, type RecordView } from "./change.js";
import { isObject, type JsonObject, valueAt } from "./value.js";

export function objectView(root: unknown): RecordView {
  return {
    get: (path) => valueAt(root, path),
    raw: (path) => JSON.stringify(valueAt(root, path)),
    holdsObjects: true,
  };
}

/**
 * Turns a new value's `RawJson` into objects. Class instances and binary data are the caller's, and stay as they are.
 */
export function plain(value: unknown): unknown {
  if (value instanceof RawJson) return JSON.parse(value.text);
  if (Array.isArray(value)) return value.map(plain);
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [key, plain(member)]));
}

/** What takes one member's place: anything inserted before it, then itself unless it is deleted. */
function patchMember(member: unknown[], changes: Change[], depth: number): unknown[] {
  const here = changes.filter((change) => change.path.length === depth);
  const inserted = here.flatMap((change) => (change.op === "insert" ? [plain(change.value)] : []));
  if (here.some((change) => change.op === "delete")) return inserted;
  const replacement = here.find((change) => change.op === "set");
  if (replacement) return [...inserted, plain(replacement.value)];
  const deeper = changes.filter((change) => change.path.length > depth);
  return [...inserted, ...member.map((value) => patch(value, deeper, depth))];
}

/** Applies changes to objects. It copies only what lies on a changed path, and keeps prototypes and binary data. */
export function patch(value: unknown, changes: readonly Change[], depth = 0): unknown {
  if (changes.length === 0 || typeof value !== "object" || value === null) return value;
  const byKey = new Map<string | number | undefined, Change[]>();
  for (const change of changes) pushTo(byKey, change.path[depth], change);

  if (Array.isArray(value)) {
    const at = (index: number): unknown[] =>
      patchMember(value.slice(index, index + 1), byKey.get(index) ?? [], depth + 1);
    return Array.from({ length: value.length + 1 }, (_, index) => at(index)).flat();
  }
  const copy: JsonObject = Object.setPrototypeOf({ ...value }, Object.getPrototypeOf(value));
  for (const [key, keyChanges] of byKey) {
    const name = String(key);
    const patched = patchMember(name in copy ? [copy[name]] : [], keyChanges, depth + 1);
    if (patched.length > 0) copy[name] = patched[0];
    else delete copy[name];
  }
  return copy;
}
