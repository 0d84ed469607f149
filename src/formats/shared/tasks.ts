import { asObject, asString, textOf } from "../../json/value.js";
import { kindOfTool, TASKS } from "../../tables/tools.js";
import { detached } from "../../text.js";
import type { ResultPart, TaskChange } from "../../transcript/parts.js";

// To-do tools that change one task at a time.

/** Undefined for any other call, such as one that writes a whole list. */
export function taskChangeOf(tool: string, input: unknown): TaskChange | undefined {
  if (kindOfTool(tool) !== "todo") return undefined;
  const fields = asObject(input);
  const action = asString(fields.action) ?? "";
  if (tool === TASKS.addingTool || TASKS.adding.test(action)) return { kind: "add" };
  if (TASKS.clearing.test(action)) return { kind: "clear" };
  const id = TASKS.idKeys.map((key) => fields[key]).find((value) => value !== undefined && value !== null);
  if (id === undefined) return undefined;
  const status = asString(fields.status);
  const closes = TASKS.closing.test(status ?? action);
  return { kind: "update", id: textOf(id), closes: closes || (status === undefined ? undefined : false) };
}

/** A new task's id, and which way a toggle went, show only in the result. */
export function taskIn(text: string): ResultPart["task"] {
  const [, id, state] = TASKS.inResult.exec(text) ?? [];
  return id === undefined ? undefined : { id: detached(id), closes: state ? TASKS.closing.test(state) : undefined };
}
