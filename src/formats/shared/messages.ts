import { hash } from "node:crypto";
import { isObject, type JsonObject } from "../../json/value.js";
import { asUuid, identifier } from "../../text.js";
import type { Role } from "../../transcript/outline.js";
import { Malformed, Unread } from "./format.js";
import type { PartReader } from "./part-reader.js";
import { isToolRole } from "./tool-use.js";

type Roles = ReadonlyMap<unknown, Role>;

export const STANDARD_ROLES: Roles = new Map<unknown, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["assistant", "assistant"],
  ["tool", "tool"],
]);

/** An unknown role is read as context, which is never edited. */
export function roleOf(name: unknown, parts: PartReader, roles: Roles = STANDARD_ROLES): Role {
  const role = roles.get(name);
  if (role) return role;
  if (typeof name !== "string") throw new Malformed('it has no "role"');
  if (isToolRole(name)) throw new Unread(`the role "${identifier(name)}"`);
  parts.unknown(`the role "${identifier(name)}" is not one of ${[...roles.keys()].filter(Boolean).join(", ")}`);
  return "context";
}

/** The objects in an optional list, such as `tool_calls`. */
export function objectsIn(message: JsonObject, key: string): JsonObject[] {
  const list = message[key] ?? [];
  if (!Array.isArray(list) || !list.every(isObject)) throw new Malformed(`"${key}" is not a list of objects`, "call");
  return list;
}

export function someBlock(list: unknown, test: (block: JsonObject) => boolean): boolean {
  return Array.isArray(list) && list.some((block) => isObject(block) && test(block));
}

/** The providers reject a call from the user's side, and a result from the assistant's. */
export function checkSide(
  role: Role,
  content: unknown,
  isCall: (block: JsonObject) => boolean,
  isResult: (block: JsonObject) => boolean,
): void {
  if (role === "assistant" && someBlock(content, isResult))
    throw new Malformed("an assistant message holds a tool result");
  if (role === "user" && someBlock(content, isCall)) throw new Malformed("a user message holds a tool call");
}

export const asIs = <Value>(value: Value): Value => value;
export const plainNote = (content: string, role: string): unknown => ({ role, content });

/** An id for a new message: the same for the same seed, so that output is stable. */
export const newId = (...seed: unknown[]): string => asUuid(hash("sha256", seed.join()));
