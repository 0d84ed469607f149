import { set } from "../json/change.js";
import { asObject, ROOT } from "../json/value.js";
import type { CallLocator, Locator, ResultLocator } from "../transcript/locators.js";
import type { Message, Role } from "../transcript/outline.js";
import type { Row } from "../transcript/rows.js";
import type { Dialect, Format, Reader, SessionWriter } from "./shared/format.js";
import { blocksPayload } from "./shared/media.js";
import { asIs, objectsIn, roleOf } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

// Harbor's Agent Trajectory Interchange Format. A step holds a reply, its calls and their results.

const ROLES = new Map<unknown, Role>([
  ["user", "user"],
  ["agent", "assistant"],
  ["system", "system"],
]);
/** Every step must have a `message`, even an empty one. */
const MESSAGE: Locator = { path: ["message"], emptyValue: "" };
const CALL: CallLocator = {
  path: ["tool_calls"],
  dropWhenEmpty: true,
  id: ["tool_call_id"],
  input: ["arguments"],
  encoding: "value",
};
const RESULT: ResultLocator = {
  path: ["observation", "results"],
  id: ["source_call_id"],
  content: ["content"],
  payload: blocksPayload,
  wrap: asIs,
};

const dialect: Dialect = {
  read(step, parts) {
    const role = roleOf(step.source, parts, ROLES);
    if (step.reasoning_content) parts.reasoning(step.reasoning_content, "free", { path: ["reasoning_content"] });
    parts.content(step.message, undefined, MESSAGE);
    const calls = objectsIn(step, "tool_calls").map((call, index) => parts.call(CALL, index, call, call.function_name));
    const results = objectsIn(asObject(step.observation), "results");
    const answered = new Set(results.map((result) => result.source_call_id));
    results.forEach((result, index) => {
      // A terminal agent records one screen for all its calls, or has no calls at all.
      const call = results.length === calls.length ? calls[index] : undefined;
      if (result.source_call_id == null) answered.add(call?.id);
      const part = parts.result(RESULT, index, result, call?.tool ?? "observation");
      if (result.source_call_id == null && !call) part.standalone = true;
    });
    for (const call of calls) if (!answered.has(call.id)) call.server = true;
    parts.writtenBy(step.model_name);
    parts.endStep();
    return role;
  },
  note: (message, role) => ({ source: role === "user" ? role : "agent", message }),
  failure: ({ id }, content) => ({ source_call_id: id, content }),
  carry: (results) => [{ source: "system", message: "", observation: { results } }],
};

/** Steps are numbered without gaps. */
function renumbering(ids: ReadonlyMap<Row, unknown>): SessionWriter {
  const [first] = ids.values();
  let next = typeof first === "number" ? first : 1;
  return {
    changes: (row) => (ids.has(row) ? [set(["step_id"], next++)] : []),
    envelope: (step) => ({ step_id: next++, ...asObject(step) }),
  };
}

function reader(parts: PartReader): Reader {
  const [messages, ids] = [[] as Message[], new Map<Row, unknown>()];
  return {
    add(row, step) {
      ids.set(row, step.step_id);
      messages.push(...parts.steps(parts.message(row, ROOT, dialect, step)));
    },
    finish: () => ({
      messages,
      session: { id: undefined, cwd: undefined, resumable: false, writer: () => renumbering(ids) },
    }),
  };
}

export const atif: Format = {
  name: "atif",
  traits: { adjacency: "none" },
  dialect,
  reader,
  claims: (record) => record.step_id !== undefined && ROLES.has(record.source),
};
