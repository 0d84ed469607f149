import { createRequire } from "node:module";
import { imageDimensionsFromData } from "image-dimensions";
import { memoised } from "../../collections.js";
import { MIB } from "../../limits.js";
import type { Media } from "../../transcript/locators.js";
import type { Medium } from "../../transcript/parts.js";
import { CHARS_PER_TOKEN, IMAGE_TOKENS, imageTokens } from "../../transcript/tokens.js";

/** A JPEG's size may lie behind its thumbnail and colour profile. */
const HEADER_BYTES = [3 * 1024, MIB];
const MAX_INFLATED_BYTES = 64 * MIB;
const IMAGE = /^(?:image|png|jpe?g|gif|webp)/;
const DOCUMENT = /^(?:pdf|csv|docx?|xlsx?|html|txt|md|plain)$/;

function startOf({ data }: Media, bytes: number): Buffer {
  if (typeof data === "string") return Buffer.from(data.slice(0, (bytes / 3) * 4), "base64");
  return Buffer.from(data.buffer, data.byteOffset, Math.min(bytes, data.length));
}

/** Unpacks a PDF's compressed object streams, where newer files keep their pages. */
function packedObjects(pdf: string): string[] {
  const { inflateSync }: typeof import("node:zlib") = createRequire(import.meta.url)("node:zlib");
  let room = MAX_INFLATED_BYTES;
  return pdf.split("endstream").flatMap((piece) => {
    const start = piece.includes("/ObjStm") ? /stream\r?\n/.exec(piece) : null;
    if (!start || room <= 0) return [];
    try {
      const objects = inflateSync(Buffer.from(piece.slice(start.index + start[0].length), "latin1"), {
        maxOutputLength: room,
      });
      room -= objects.length;
      return objects.toString("latin1");
    } catch {
      // It is encrypted or damaged, and its pages stay unknown.
      room = Math.floor(room / 2);
      return [];
    }
  });
}

function pagesOf(pdf: string): number | undefined {
  const text = [pdf, ...(pdf.includes("/ObjStm") ? packedObjects(pdf) : [])].join("\n");
  const objects = text.match(/\/Type\s{0,9}\/Page\b/g)?.length ?? 0;
  // A file that was saved several times holds a page several times.
  const stated = (text.match(/(?<=\/Count\s{1,9})\d+/g) ?? []).reduce(
    (most, count) => Math.max(most, Number(count)),
    0,
  );
  return Math.min(objects, stated || objects) || undefined;
}

/** An image's or document's type and size, read from its header without decoding it. */
export const measure = memoised((media: Media): Medium => {
  const { data, type, textual } = media;
  const declared = type.toLowerCase().split("/").at(-1) ?? "";
  const chars = typeof data === "string" ? data.length : 4 * Math.ceil(data.length / 3);
  if (media.damaged || (chars === 0 && IMAGE.test(type))) return { kind: "image", chars, declared, damaged: true };
  if (startOf(media, 6).includes("%PDF-"))
    return {
      kind: "document",
      chars,
      declared,
      actual: "pdf",
      pages: pagesOf(startOf(media, chars).toString("latin1")),
    };
  if (textual || DOCUMENT.test(declared)) return { kind: "document", chars, declared };
  for (const bytes of HEADER_BYTES) {
    const image = imageDimensionsFromData(startOf(media, bytes));
    if (image) return { kind: "image", chars, declared, actual: image.type, width: image.width, height: image.height };
  }
  return { kind: IMAGE.test(type) ? "image" : "other", chars, declared };
});

/** `media` is undefined for an image behind a URL, whose size is unknown. */
export function mediaTokens(media: Media | undefined): number {
  if (!media) return IMAGE_TOKENS;
  const { chars, pages = 1, width, height } = measure(media);
  if (media.textual) return Math.ceil((0.75 * chars) / CHARS_PER_TOKEN);
  if (!width || !height) return pages * IMAGE_TOKENS;
  return imageTokens(width, height);
}
