import { asObject } from "../json/value.js";
import { InvalidOptionsError } from "../policy/schema.js";
import { nameIn, READER_NAME, spillMentions } from "../transcript/spill-names.js";
import type { Backend } from "./backends.js";
import { matchesIn, pageOf } from "./text-pages.js";

export interface SpillReaderOptions {
  /** The default is "read_result". */
  name?: string;
  /** The most characters in a reply. The default is 8,000, and the least is 1,000. */
  maxChars?: number;
}

// Not an interface, which would not fit the SDKs' open types for a schema.
export type SpillReaderSchema = {
  type: "object";
  properties: Record<string, { type: "string" | "integer"; description: string }>;
  required: string[];
};

/** A tool in the terms that every SDK has. */
export interface SpillReader {
  name: string;
  description: string;
  /** JSON Schema. */
  inputSchema: SpillReaderSchema;
  /** Takes the model's arguments unchecked. A mistake in them gets a reply that says what to change. */
  execute(input: unknown): Promise<string>;
}

const DEFAULT_CHARS = 8000;
const LEAST_CHARS = 1000;
const SEARCH_CHARS = 500;
const COUNTS = ["offset", "column", "limit"] as const;
const MEDIA_NAME = /[0-9a-f]{12}\.(?!txt)\w/;

const schema = (): SpillReaderSchema => ({
  type: "object",
  properties: {
    path: { type: "string", description: 'The path that follows "moved to".' },
    offset: { type: "integer", description: "The line to start at, counted from 1." },
    column: { type: "integer", description: "The character of that line to start at, counted from 1. For long lines." },
    limit: { type: "integer", description: "The most lines, or matches, to give." },
    search: { type: "string", description: "Lists where this plain text occurs, in any case, in place of a page." },
  },
  required: ["path"],
});

async function reply(read: NonNullable<Backend["read"]>, input: unknown, maxChars: number): Promise<string> {
  const args = asObject(input);
  const [path, search] = [args.path, args.search ?? ""];
  if (typeof path !== "string") return '[Give path: the text that follows "moved to" in a [ctxwin: …] note.]';
  if (typeof search !== "string" || search.length > SEARCH_CHARS)
    return `[search must be a text of at most ${SEARCH_CHARS} characters.]`;
  // Models send null or 0 for what they leave out, and numbers in quotes.
  const counts = COUNTS.map((key) => Number(args[key] ?? 0));
  const bad = counts.findIndex((count) => !Number.isSafeInteger(count) || count < 0);
  if (bad >= 0) return `[${COUNTS[bad]} must be a whole number from 1.]`;

  // Eviction uses the same test to recognise a read-back, so nothing read here is evicted again.
  const [mention] = spillMentions(path) ?? [];
  if (mention === undefined)
    return MEDIA_NAME.test(path)
      ? "[That file is an image or a document. This tool reads only text.]"
      : '[That is no stored result. Copy the path that follows "moved to" in a [ctxwin: …] note. It ends in .txt.]';
  const name = nameIn(mention);
  const content = (await read(name)) ?? undefined;
  if (content === undefined) return `[${name} is not in the store. Check the path, or run the original tool again.]`;

  const text = typeof content === "string" ? content : Buffer.from(content).toString();
  const [line, column, limit] = counts;
  const request = { from: { line: line || 1, column: column || 1 }, limit: limit || maxChars, maxChars };
  return search === "" ? pageOf(text, request) : matchesIn(text, search, request);
}

/** A tool with which a model reads back what was moved to `backend`, a page at a time. */
export function spillReader(backend: Required<Pick<Backend, "read">>, options: SpillReaderOptions = {}): SpillReader {
  const { name = READER_NAME, maxChars = DEFAULT_CHARS } = options;
  if (typeof backend?.read !== "function")
    throw new InvalidOptionsError("spillReader needs a backend with a read(name) method.");
  if (!Number.isSafeInteger(maxChars) || maxChars < LEAST_CHARS)
    throw new InvalidOptionsError(`maxChars must be a whole number of at least ${LEAST_CHARS}.`);
  return {
    name,
    description:
      'Reads or searches earlier tool output that a "[ctxwin: … moved to PATH]" note stands for. ' +
      `A reply has at most ${maxChars} characters, and its last line says how to go on. ` +
      "In a large file, search first.",
    inputSchema: schema(),
    execute: (input) => reply((file) => backend.read(file), input, maxChars),
  };
}
