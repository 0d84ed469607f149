import { asArray, asObject, asString, isObject, type JsonObject, type Path, textOf } from "../../json/value.js";
import type { Media, Payload } from "../../transcript/locators.js";

const NO_MEDIA: readonly Media[] = [];
const DATA_URL = /^data:([^;,]*)[^,]{0,200};base64,/;
const IMAGE_TYPES = new Set(["image", "image_url", "input_image", "image-url", "computer_screenshot"]);
const MEDIA_BLOCK = /image|media|file|document|audio|video|screenshot/;
const TEXT_TYPE = /^(?:text\/.+|csv|html|txt|md)$/;
const BINARY_TYPE = /^(?:(?:image|audio|video|application)(?:\/.+)?|png|jpe?g|gif|webp|pdf|docx?|xlsx?)$/;
const SOUND_AND_FILM = /^(?:wav|mp[34g]|mpeg|flac|ogg|opus|aac|m4a|pcm\d*|webm|mkv|mov|flv|wmv|three_gp)$/;
const EXTENSIONS = new Set("png jpg gif webp pdf wav mp3 mp4 csv html md doc docx xls xlsx".split(" "));
const RASTER_TYPE = /^(?:image\/)?(?:png|jpe?g|gif|webp)$/;
const URL_OR_PATH = /^(?:[a-z][\w+.-]*:\S|\S+\.\w{3,4}$)/i;
/** A program that had no data may write its language's word for that, which looks like base64. */
const BASE64 = /^(?!(?:undefined|null|None)$)[\w+/=\r\n-]+$/;

// Where each format keeps a block's bytes, and what it calls them and their type.
const HOLDERS = [
  ...["source", "inlineData", "inline_data", "image_url", "input_audio", "audio_url", "video_url"],
  ...["file", "image", "document", "video", "audio"],
];
const DATA_KEYS = ["data", "base64", "bytes", "image", "image_url", "audio_url", "url", "file_data"];
const TYPE_KEYS = ["media_type", "mediaType", "mimeType", "mime_type", "mime", "format"];

function media(data: Media["data"], mediaType = "", label?: Path): Media {
  const subtype = mediaType.split("/").at(-1)?.replace("jpeg", "jpg") ?? "";
  return {
    data,
    extension: EXTENSIONS.has(subtype) ? subtype : "bin",
    textual: TEXT_TYPE.test(mediaType),
    type: mediaType,
    label,
  };
}

const damagedImage = (text: string, type: string): Media => ({
  data: new TextEncoder().encode(text),
  extension: "bin",
  type,
  damaged: true,
});

function encoded(data: string, mediaType = "", label?: Path): Media {
  return RASTER_TYPE.test(mediaType) && !BASE64.test(data)
    ? damagedImage(data, mediaType)
    : media(data, mediaType, label);
}

function bytesIn(data: unknown): Uint8Array | undefined {
  if (data instanceof Uint8Array) return data;
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  // As JSON.stringify writes a Buffer.
  return isObject(data) && data.type === "Buffer" && Array.isArray(data.data) ? Uint8Array.from(data.data) : undefined;
}

function mediaIn(holder: JsonObject, at: Path = [], outer?: [type: string, label: Path]): Media | undefined {
  if (holder.type === "text") return undefined;
  const typeKey = TYPE_KEYS.find((key) => asString(holder[key]));
  const labelled: typeof outer = typeKey ? [holder[typeKey] as string, [...at, typeKey]] : outer;
  const [mediaType, label] = labelled ?? ["", holder.type === "base64" ? [...at, "media_type"] : undefined];
  const isEncoded =
    holder.type === "base64" || [BINARY_TYPE, SOUND_AND_FILM, TEXT_TYPE].some((types) => types.test(mediaType));
  for (const key of DATA_KEYS) {
    const data = holder[key];
    const bytes = bytesIn(data);
    if (bytes) return media(bytes, mediaType, label);
    if (typeof data !== "string") continue;
    const dataUrl = DATA_URL.exec(data);
    if (dataUrl && holder.type === "base64" && RASTER_TYPE.test(mediaType)) return damagedImage(data, mediaType);
    if (dataUrl) return encoded(data.slice(dataUrl[0].length), dataUrl[1], [...at, key]);
    if (key.endsWith("url") || !(isEncoded || key === "file_data" || key === "image")) continue;
    if (BASE64.test(data)) return media(data, mediaType, label);
    // Some formats take a URL in the same field, and an SVG is text.
    const mustBeBase64 = holder.type === "base64" || (key !== "image" && !URL_OR_PATH.test(data)) || data === "";
    if (mustBeBase64 && RASTER_TYPE.test(mediaType)) return damagedImage(data, mediaType);
  }
  const inner = [...HOLDERS, "data"].find((key) => isObject(holder[key]));
  return inner === undefined ? undefined : mediaIn(asObject(holder[inner]), [...at, inner], labelled);
}

/** A block of text in the style of the medium's block that it replaces. */
export function textLike(block: unknown, text: string): unknown {
  const { type, id, sessionID, messageID } = asObject(block);
  // OpenCode stores and orders parts by their ids.
  if (messageID) return { type: "text", text, id, sessionID, messageID };
  return type === undefined
    ? { text }
    : { type: /^input_(?:image|file)/.test(textOf(type)) ? "input_text" : "text", text };
}

/** The bytes of an image or document that a content block holds inline. */
export function mediaOf(block: unknown): Media | undefined {
  if (!isObject(block)) return undefined;
  // An untyped block is media only if it has nothing else. A tool's JSON may have a `url` beside text that must be
  // kept.
  const holdsOnlyMedia =
    block.type === undefined &&
    Object.keys(block).every((key) => HOLDERS.includes(key) || /signature/i.test(key) || block[key] === null);
  const found = holdsOnlyMedia || MEDIA_BLOCK.test(asString(block.type) ?? "") ? mediaIn(block) : undefined;
  return found && { ...found, block };
}

/** Whether the model is shown the block as an image or document, be it inline or behind a URL. */
export function isMedia(block: unknown): boolean {
  return IMAGE_TYPES.has(asString(asObject(block).type) ?? "") || mediaOf(block) !== undefined;
}

/** The text of a block that holds nothing else of substance. */
export function plainText(block: unknown): string | undefined {
  if (!isObject(block)) return asString(block);
  if (isObject(block.citationsContent)) return asArray(block.citationsContent.content).map(plainText).join("");
  const isText = block.type === undefined ? Object.keys(block).length === 1 : /text$/.test(textOf(block.type));
  return isText ? asString(block.text) : undefined;
}

export function textPayload(value: unknown): Payload {
  return { text: textOf(value ?? ""), media: NO_MEDIA, structured: typeof value === "object" };
}

/**
 * A result's content in the common shape: a string, or a list of text, image and other blocks. `convert` gives a
 * format's own kind of block that shape.
 */
export function blocksPayload(content: unknown, convert?: (stored: unknown) => unknown): Payload {
  if (!Array.isArray(content)) return textPayload(content);
  const texts: string[] = [];
  const media: Media[] = [];
  let structured = false;
  for (const stored of content) {
    const block = convert ? convert(stored) : stored;
    const text = plainText(block);
    const inline = text === undefined ? mediaOf(block) : undefined;
    if (inline) media.push(convert ? { ...inline, stored } : inline);
    else texts.push(text ?? textOf(block));
    structured ||= text === undefined && !inline;
  }
  return { text: texts.join("\n"), media, structured };
}
