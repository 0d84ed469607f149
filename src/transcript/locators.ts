import type { Path } from "../json/value.js";

// A locator says where one kind of part lies in a message's JSON. Each part points at its locator, so code
// that knows no format can still find and replace that JSON.

export interface Locator {
  /** From the message to the part, or to the list that holds it. Empty where the message is the part. */
  path: Path;
  /** The provider rejects the list once it is empty. */
  dropWhenEmpty?: boolean;
  /** Set where the format requires the key. Removing the part then writes this value in its place. */
  emptyValue?: string;
  /** Set where the input or content is only a substring. Splits the string into that and the text around it. */
  frame?(text: string): Framed;
  /** Set where the part shares its string with prose. Gives the prose that is left once the part is removed. */
  leaves?(text: string): string;
}

export type Framed = [head: string, body: string, tail: string];

export interface CallLocator extends Locator {
  id: Path;
  input: Path;
  /** `json`: the input is JSON inside a string. `text`: it is free text. */
  encoding: "value" | "json" | "text";
  /** The app checks the stored input against the tool's schema, so edits must keep its types. */
  keepsShape?: boolean;
  /** Where Gemini's signature goes. */
  signature?: Path;
}

export interface ResultLocator extends Locator {
  id: Path;
  content: Path;
  /** What the model reads in the value at `content`. */
  payload(content: unknown): Payload;
  /** Puts `text` in the shape that the format requires at `content`. `old` gives the value that is there now. */
  wrap(text: string, old: () => unknown): unknown;
}

/** A copy of a result that only the client's display reads. */
export interface CopyLocator extends Locator {
  display: true;
  /** The copy without the result's content. Where this is absent, the copy is deleted. */
  emptied?(old: unknown): unknown;
}

export interface Media {
  data: string | Uint8Array;
  extension: string;
  /** A document that the model reads as text. */
  textual?: boolean;
  /** An image whose data is empty or no base64. `data` then holds the text that stood there. */
  damaged?: boolean;
  /** Its declared media type. `block` is the block that holds it, and `label` the path from there to the type. */
  type: string;
  block?: unknown;
  /** The block as it is stored, where `block` is a converted copy. */
  stored?: unknown;
  label?: Path;
}

export interface Payload {
  text: string;
  media: readonly Media[];
  /** `text` is a parsed value written out again, which rounds big integers. */
  structured?: boolean;
}

export const WHOLE_MESSAGE: Locator = { path: [] };
export const CONTENT: Locator = { path: ["content"] };
