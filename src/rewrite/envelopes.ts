import { RawJson, type RecordView, viewFrom } from "../json/change.js";
import { asObject, type Path, ROOT } from "../json/value.js";

// The fields that a log keeps around a message. They are copied as JSON text, since parsing rounds 64-bit ids.

const OWN_ID = /^_?(?:uu)?id$/i;

/** The value at `path`, to be written elsewhere exactly as it is. */
export const verbatim = (view: RecordView, path: Path): unknown =>
  view.holdsObjects ? view.get(path) : new RawJson(view.raw(path) ?? "null");

/**
 * Wraps a new message in a copy of the envelope `like`. It takes over the envelope's scalar fields, apart from the id.
 */
export function inEnvelope(message: unknown, inner: Path, like: RecordView): unknown {
  const [theirRole, ourRole] = [like.get([...inner, "role"]), asObject(message).role];
  const wrap = ([key, ...rest]: Path, view: RecordView): unknown => {
    if (key === undefined) return message;
    const fields = Object.entries(asObject(view.get(ROOT)))
      .filter(([name, value]) => typeof value !== "object" && !OWN_ID.test(name))
      .map(([name, value]) => [name, value === theirRole || name === "author" ? ourRole : verbatim(view, [name])]);
    return { ...Object.fromEntries(fields), [key]: wrap(rest, viewFrom(view, [key])) };
  };
  return wrap(inner, like);
}

/** Copies the `--group-by` key from `like` into a new record, so that both belong to the same conversation. */
export function inGroup(record: unknown, [key, ...rest]: Path, like: RecordView): unknown {
  if (key === undefined) return verbatim(like, ROOT);
  // A line without the key belongs to the conversation before it, and so does a new line beside it.
  if (like.raw([key]) === undefined) return record;
  const fields = asObject(record);
  return { ...fields, [key]: inGroup(fields[key], rest, viewFrom(like, [key])) };
}

/** A session's new record for a moved message, with the fields of its old record that the new one lacks. */
export function withOwnFields(record: unknown, old: RecordView): unknown {
  const own = Object.keys(asObject(old.get(ROOT))).map((key) => [key, verbatim(old, [key])]);
  return { ...Object.fromEntries(own), ...asObject(record) };
}
