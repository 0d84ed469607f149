import { asObject, isObject, type JsonObject } from "../json/value.js";
import type { Format } from "./shared/format.js";

// A LangChain message keeps its constructor's argument in `lc_kwargs`, which also tells it from other objects.

const isInstance = (message: unknown): message is JsonObject & { lc_kwargs: JsonObject } =>
  isObject(asObject(message).lc_kwargs);

/** A new message as an instance of the class that `messages` use for its type, or as it is if they use none. */
function asInstanceAmong(fields: unknown, messages: readonly unknown[]): unknown {
  if (isInstance(fields)) return fields;
  const model = messages.filter(isInstance).find(({ type }) => type === asObject(fields).type);
  return model ? Reflect.construct(model.constructor, [fields]) : fields;
}

/** Updates an edited copy's `lc_kwargs`, which would otherwise still hold the content that was moved out. */
function withFreshKwargs(copy: unknown): unknown {
  if (!isInstance(copy)) return copy;
  const kwargs = Object.entries(copy.lc_kwargs).map(([key, old]) => [key, key in copy ? copy[key] : old]);
  return Object.assign(copy, { lc_kwargs: Object.fromEntries(kwargs) });
}

export const instances: Format["instances"] = { create: asInstanceAmong, edited: withFreshKwargs };
