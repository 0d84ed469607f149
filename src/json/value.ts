export type JsonObject = Record<string, unknown>;
export type Path = readonly (string | number)[];

export const ROOT: Path = [];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asArray(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function asNumber(value: unknown): number {
  return typeof value === "number" ? value : 0;
}

/** Whether `path` is `start`, or leads into it. */
export function pathStartsWith(path: Path, start: Path): boolean {
  return start.every((key, index) => path[index] === key);
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) value = (value as JsonObject | null | undefined)?.[key];
  return value;
}

/** Sets a value in `root`. The objects on the way to it are copied, or made where they are missing. */
export function setAt(root: JsonObject, [key = "", ...rest]: readonly string[], value: unknown): JsonObject {
  root[key] = rest.length === 0 ? value : setAt({ ...asObject(root[key]) }, rest, value);
  return root;
}

/** Text as it is, and anything else as JSON. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** The parsed value, or undefined where the text is not JSON. */
export function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) {
    for (const member of value) if (nestsDeeperThan(member, depth - 1)) return true;
  } else for (const key in value) if (nestsDeeperThan((value as JsonObject)[key], depth - 1)) return true;
  return false;
}
