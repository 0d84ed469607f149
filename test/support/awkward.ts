import fc from "fast-check";

/** Ways of writing the same records that parsing and writing them again would not keep. */
export const styles = fc.record({
  comma: fc.constantFrom(",", ", ", " ,\t"),
  colon: fc.constantFrom(":", ": ", " : "),
  padding: fc.constantFrom("", " "),
  newline: fc.constantFrom("\n", "\r\n"),
  escapes: fc.boolean(),
  unknownKeys: fc.boolean(),
  bom: fc.boolean(),
  blankLines: fc.boolean(),
  finalNewline: fc.boolean(),
});
export type Style = typeof styles extends fc.Arbitrary<infer Value> ? Value : never;

const UNKNOWN = ['"x_float":1.0', '"x_big":12345678901234567890123', '"x_text":"\\u0041\\/"'];
/** Objects with one of these keys are records, calls, results or their wrappers. */
const HOSTS = ["role", "type", "name"];

export function stringify(value: unknown, style: Style): string {
  const { comma, colon, padding } = style;
  if (Array.isArray(value)) return `[${padding}${value.map((item) => stringify(item, style)).join(comma)}${padding}]`;
  if (typeof value !== "object" || value === null) {
    const json = JSON.stringify(value);
    const escaped = (char: string) => (char === "/" ? "\\/" : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
    return style.escapes ? json.replace(/[/\u0080-\uffff]/g, escaped) : json;
  }
  const members = Object.entries(value).flatMap(([key, member]) =>
    member === undefined ? [] : [`${JSON.stringify(key)}${colon}${stringify(member, style)}`],
  );
  const unknown = style.unknownKeys && HOSTS.some((key) => key in value) ? UNKNOWN : [];
  return `{${padding}${[...members, ...unknown].join(comma)}${padding}}`;
}

export function awkwardLines(records: readonly unknown[], style: Style): string {
  const lines = records.map((record) => style.padding + stringify(record, style) + style.padding);
  const body = lines.join(style.newline.repeat(style.blankLines ? 2 : 1));
  return (style.bom ? "\uFEFF" : "") + body + (style.finalNewline ? style.newline : "");
}
