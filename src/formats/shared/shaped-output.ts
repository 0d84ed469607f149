import { isObject, textOf } from "../../json/value.js";
import { ALSO_MOVED, isOwnText, parseStub } from "../../transcript/stubs.js";

// Stubs for structured tool output that the app checks against the tool's schema. The stub replaces the value's longest
// string, and every key keeps its type.

const LONG_TEXT_CHARS = 100;
/** Only longer lists are shortened, since a short one may be a tuple whose length the schema fixes. */
const LONG_LIST = 8;
/** Where more than this is left without the long texts, long lists keep only their first member. */
const MOST_LEFT_CHARS = 2000;
/** An app hands a URL or a base64 image or PDF to the model as a file, and the provider would refuse a stub there. */
const FILE = /^(?:(?:https?|data):\S*$|iVBOR|\/9j\/|R0lGOD|UklGR|JVBER)/;

/** Builds the shortened value around a stub. */
export type Shape = (stub: string) => unknown;

interface Text {
  text: string;
  inLongList: boolean;
}

/** Visits strings in a fixed order. What does not change stays the same object, and so keeps its bytes. */
function mapTexts(value: unknown, map: (text: Text) => string, cutsLists = false, inLongList = false): unknown {
  if (typeof value === "string") return map({ text: value, inLongList });
  if (Array.isArray(value)) {
    const isLong = value.length > LONG_LIST;
    const members = (isLong && cutsLists ? value.slice(0, 1) : value).map((member) =>
      mapTexts(member, map, cutsLists, isLong),
    );
    return value.every((member, index) => member === members[index]) ? value : members;
  }
  if (!isObject(value) || ArrayBuffer.isView(value)) return value;
  const entries = Object.entries(value).map(([key, member]) => [key, mapTexts(member, map, cutsLists)] as const);
  return entries.every(([key, member]) => member === value[key]) ? value : Object.fromEntries(entries);
}

function textsIn(value: unknown, cutsLists = false): Text[] {
  const texts: Text[] = [];
  const collect = (found: Text): string => {
    texts.push(found);
    return found.text;
  };
  mapTexts(value, collect, cutsLists);
  return texts;
}

const isLongText = (text: string): boolean => text.length >= LONG_TEXT_CHARS && !FILE.test(text);

/** Whether a stub may replace the string. A single short word may be an enum's value, an id or a date, so it stays. */
const isFreeText = ({ text, inLongList }: Text): boolean =>
  isLongText(text) || ((inLongList || /\p{L} \p{L}/u.test(text)) && !FILE.test(text));

function shapeAround(value: unknown, gap: number, cutsLists: boolean, others: (text: string) => string): Shape {
  return (stub) => {
    let position = 0;
    return mapTexts(value, ({ text }) => (position++ === gap ? stub : others(text)), cutsLists);
  };
}

function shortened(value: unknown, cutsLists: boolean): Shape | undefined {
  const lengths = textsIn(value, cutsLists).map((found) => (isFreeText(found) ? found.text.length : 0));
  const longest = lengths.reduce((most, length) => Math.max(most, length), 0);
  if (longest === 0) return undefined;
  return shapeAround(value, lengths.indexOf(longest), cutsLists, (text) => (isLongText(text) ? ALSO_MOVED : text));
}

/** The stub that an earlier run left in the value, and the shape around it. */
export function stubIn(value: unknown): { stub: string; shape: Shape } | undefined {
  const texts = textsIn(value).map(({ text }) => text);
  const gap = texts.findIndex((text) => isOwnText(text) && parseStub(text));
  // If other long strings remain, the value only quotes a stub, as a search of a transcript does.
  if (gap < 0 || texts.some((text, position) => position !== gap && isLongText(text))) return undefined;
  return { stub: texts[gap] as string, shape: shapeAround(value, gap, false, (text) => text) };
}

/** Undefined where the value has no text to replace, or a stub would not make it shorter. */
export function shapeOf(value: unknown): Shape | undefined {
  const earlier = stubIn(value);
  if (earlier) return earlier.shape;
  const charsLeft = (shape: Shape | undefined): number => textOf(shape ? shape("") : value).length;
  const whole = shortened(value, false);
  const shape = charsLeft(whole) > MOST_LEFT_CHARS ? (shortened(value, true) ?? whole) : whole;
  return charsLeft(undefined) - charsLeft(shape) >= LONG_TEXT_CHARS ? shape : undefined;
}
