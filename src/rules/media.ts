import { memoised, sumOf } from "../collections.js";
import { identifier, plural } from "../text.js";
import type { Action } from "../transcript/edits.js";
import { type Message, type Outline, totalTokens } from "../transcript/outline.js";
import type { Medium, Part } from "../transcript/parts.js";
import { mediumNote, NO_IMAGE } from "../transcript/stubs.js";
import { CHARS_PER_TOKEN } from "../transcript/tokens.js";
import { errorIfProviderNamed, type Problem, providerRule, type Rule, type RuleContext } from "./rule.js";

// Rules for images and documents that a provider would refuse in every later request. Repair moves out as few as it
// can, oldest first.

interface PartMedium {
  part: Part;
  medium: Medium;
}

const NO_LIMIT = Number.POSITIVE_INFINITY;

const mediaIn = (parts: readonly Part[]): PartMedium[] =>
  parts.flatMap((part) => part.media?.map((medium) => ({ part, medium })) ?? []);
const allMedia = memoised((messages: readonly Message[]): PartMedium[] => {
  const held: PartMedium[] = [];
  for (const { parts } of messages) for (const part of parts) if (part.media) held.push(...mediaIn([part]));
  return held;
});

const longestSide = ({ medium: { width = 0, height = 0 } }: PartMedium): number => Math.max(width, height);
const isImage = ({ medium }: PartMedium): boolean => medium.kind === "image";
const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

function describe({ kind, width, height, pages }: Medium): string {
  if (width) return `an image of ${width} × ${height} px`;
  return pages ? `a PDF of ${plural(pages, "page")}` : kind === "image" ? "an image" : "a file";
}

/** The fix that moves these media to the store. */
function moving(held: readonly PartMedium[], { pointTo, count }: RuleContext): Problem["fix"] {
  const wholly = new Set<Part>();
  const actions = held.flatMap(({ part, medium }): Action[] => {
    const { text: pointer = "", isStored } = pointTo?.(medium.file ?? "") ?? {};
    const text = mediumNote(pointer, describe(medium));
    if (medium.path) {
      const spill = isStored
        ? ({ kind: "medium", part, path: medium.path, files: [medium.file ?? ""] } as const)
        : undefined;
      return [{ op: "move-medium", part, medium, text, spill }];
    }
    // A text block cannot replace this medium alone, so its whole result is moved.
    if (part.kind !== "result" || wholly.has(part)) return [];
    wholly.add(part);
    const pointers = part.files.map((file) => pointTo?.(file).text).join(" ");
    return [
      {
        op: "stub",
        part,
        text: pointers,
        tokens: count(pointers),
        ...(isStored && { spill: { kind: "result", part, files: part.files } }),
      },
    ];
  });
  return { actions, summary: held.length === 1 ? "moved it out" : `moved ${held.length} of them out` };
}

function problemWith(held: readonly PartMedium[], message: string, context: RuleContext): Problem[] {
  return held[0] ? [{ row: held[0].part.row, message, fix: moving(held, context) }] : [];
}

/** The fewest media, oldest first, that free `excess`. Smaller ones stay where a later one frees enough without them. */
function oldestFreeing(
  held: readonly PartMedium[],
  excess: number,
  sizeOf: (each: PartMedium) => number,
): PartMedium[] {
  let [freed, count] = [0, 0];
  while (freed < excess && count < held.length) freed += sizeOf(held[count++] as PartMedium);
  const needed = held
    .slice(0, count)
    .reverse()
    .filter((each) => {
      const mayStay = freed - sizeOf(each) >= excess;
      if (mayStay) freed -= sizeOf(each);
      return !mayStay;
    });
  return needed.reverse();
}

/** No provider accepts damaged image data, so this rule runs even where the provider is unknown. */
export const mediaData: Rule = {
  name: "media-data",
  severity: errorIfProviderNamed,
  check: ({ messages }, context) =>
    allMedia(messages)
      .filter(({ medium }) => medium.damaged)
      .flatMap((held): Problem[] => {
        const message = held.medium.chars === 0 ? "an image has no data" : "an image's data is not base64";
        if (!held.medium.path) return problemWith([held], message, context);
        const actions: Action[] = [{ op: "move-medium", ...held, text: NO_IMAGE }];
        return [{ row: held.part.row, message, fix: { actions, summary: "put a note in its place" } }];
      }),
};

export const mediaType: Rule = providerRule("media-type", ({ messages }, { imageTypes, title }, context) =>
  (imageTypes ? allMedia(messages).filter(isImage) : []).flatMap((held): Problem[] => {
    const { declared, actual, label: place } = held.medium;
    // The AI SDK detects the type itself where it is given as `image/*` or not at all.
    const isOpen = declared === "image" || declared === "*" || (declared === "" && !place);
    const format = actual ?? (isOpen ? undefined : declared);
    if (format && !imageTypes?.includes(format))
      return problemWith([held], `an image is ${identifier(format)}, which ${title} does not take`, context);
    if (!actual || isOpen || actual === declared) return [];
    const message = `an image is declared as ${identifier(declared) || "nothing"}, but its bytes are ${actual}`;
    if (!place) return problemWith([held], message, context);
    return [
      { row: held.part.row, message, fix: { actions: [{ op: "relabel", ...held }], summary: "corrected its type" } },
    ];
  }),
);

export const mediaSize: Rule = providerRule("media-size", ({ messages }, limits, context) => {
  const { imageChars = NO_LIMIT, documentChars = NO_LIMIT, imageSide = NO_LIMIT, title, qualify } = limits;
  return allMedia(messages).flatMap((held) => {
    const { kind, chars } = held.medium;
    const most = { image: imageChars, document: documentChars, other: NO_LIMIT }[kind];
    const which = kind === "image" ? qualify("imageChars") : "";
    const what = describe(held.medium);
    if (chars > most)
      return problemWith(
        [held],
        `${what} has ${megabytes(chars)} of base64, and ${title} takes ${megabytes(most)}${which}`,
        context,
      );
    return longestSide(held) > imageSide
      ? problemWith([held], `${what} is too large: ${title} takes ${imageSide} px a side`, context)
      : [];
  });
});

function overPerMessage(
  { messages }: Outline,
  most: Record<"image" | "document", number>,
  title: string,
  context: RuleContext,
): Problem[] {
  return messages.flatMap(({ parts }) =>
    (["image", "document"] as const).flatMap((kind) => {
      const held = mediaIn(parts).filter(({ medium }) => medium.kind === kind);
      return problemWith(
        held.slice(0, -most[kind]),
        `a message has ${plural(held.length, kind)}, and ${title} takes ${most[kind]}`,
        context,
      );
    }),
  );
}

export const mediaCount: Rule = providerRule("media-count", (outline, limits, context) => {
  const { mediaPerRequest = NO_LIMIT, mediaPerMessage, manyImages, title, qualify } = limits;
  const held = allMedia(outline.messages);
  if (held.length === 0) return [];
  const pagesOf = (each: PartMedium): number => each.medium.pages ?? Number(isImage(each));
  const found = sumOf(held, pagesOf);
  if (found > mediaPerRequest) {
    const message = `the request has ${found} images and PDF pages, and ${title} takes ${mediaPerRequest}${qualify("mediaPerRequest")}`;
    return problemWith(oldestFreeing(held, found - mediaPerRequest, pagesOf), message, context);
  }
  const images = held.filter(isImage);
  if (manyImages && images.length > manyImages.over) {
    const [large, oldest] = [
      images.filter((each) => longestSide(each) > manyImages.side),
      images.slice(0, -manyImages.over),
    ];
    const message = `with ${images.length} images in the request, ${title} takes only ${manyImages.side} px a side, and ${large.length} of them ${large.length === 1 ? "is" : "are"} larger`;
    return problemWith(large.length <= oldest.length ? large : oldest, message, context);
  }
  return mediaPerMessage ? overPerMessage(outline, mediaPerMessage, title, context) : [];
});

export const requestSize: Rule = providerRule(
  "request-size",
  (outline, { requestBytes = NO_LIMIT, title }, context) => {
    const held = allMedia(outline.messages);
    const sizeOf = ({ medium }: PartMedium): number => medium.chars;
    const text =
      CHARS_PER_TOKEN *
      (totalTokens(outline) -
        sumOf(new Set(held.map(({ part }) => part)), (part) => (part.kind === "media" ? part.tokens : 0)));
    const bytes = text + sumOf(held, sizeOf);
    const row = outline.rows[0];
    if (bytes <= requestBytes || !row) return [];
    const message = `the request has about ${megabytes(bytes)}, and ${title} takes ${megabytes(requestBytes)}`;
    if (text > requestBytes)
      return [{ row, message: `${message}. Most is text, which "ctxwin compact --budget" cuts` }];
    return problemWith(oldestFreeing(held, bytes - requestBytes, sizeOf), message, context);
  },
);
