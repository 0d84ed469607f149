import { hash } from "node:crypto";
import type { Media, Payload } from "./locators.js";

export const STORE_NAME = "large_tool_results";
/** The tool that the library gives a model for reading spills. */
export const READER_NAME = "read_result";
export const NAME_DIGITS = 12;
export const SPILL_NAME = /^[0-9a-f]{12,64}\.[a-z0-9]{2,5}$/;

export function spillName(content: string | Uint8Array, extension: string, digits = NAME_DIGITS): string {
  return `${hash("sha256", content).slice(0, digits)}.${extension}`;
}

/** A prefix that does not end in a separator is a folder. */
export function asPrefix(text: string): string {
  return text.replace(/[^/\\:]$/, "$&/");
}

/** What follows a pointer's prefix. */
export function nameIn(pointer: string): string {
  return pointer.split(/[/\\:]/).at(-1) ?? "";
}

export function extensionOf(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** The paths in a call's input that end like a spill file's, each from its last folder on. */
export function spillMentions(input: string): string[] | undefined {
  if (!input.includes(".txt")) return undefined;
  return input.match(/(?:(?<![\w.-])[\w.-]{1,255}[/\\:]+)?(?<![\w.-])[0-9a-f]{12,64}\.txt/g) ?? undefined;
}

function mediaBytes({ data }: Media): Uint8Array {
  return typeof data === "string" ? Buffer.from(data, "base64") : data;
}

/** The contents of a result's spill files: its text, unless it has only images, and then each image. */
export function spillContents({ text, media }: Payload): (string | Uint8Array)[] {
  return [...(text === "" && media.length > 0 ? [] : [text]), ...media.map(mediaBytes)];
}

export function spillNames(payload: Payload): string[] {
  const contents = spillContents(payload);
  const texts = contents.length - payload.media.length;
  return contents.map((content, index) => spillName(content, payload.media[index - texts]?.extension ?? "txt"));
}
