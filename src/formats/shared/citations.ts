import { asArray, asObject, asString, isObject, type JsonObject, type Path, valueAt } from "../../json/value.js";
import type { Citation, NumberedKind, Source } from "../../transcript/citations.js";

// Claude's citations and the blocks that they cite, as the Messages API, the Converse API and frameworks write them.

const LISTS: readonly Path[] = [
  ["citations"],
  ["citationsContent", "citations"],
  ["providerOptions", "anthropic", "citations"],
  ["providerMetadata", "anthropic", "citations"],
];

const NUMBERS: readonly (readonly [NumberedKind, Path])[] = [
  ["document", ["document_index"]],
  ["document", ["location", "documentChar", "documentIndex"]],
  ["document", ["location", "documentPage", "documentIndex"]],
  ["document", ["location", "documentChunk", "documentIndex"]],
  ["search-result", ["search_result_index"]],
  ["search-result", ["location", "searchResultLocation", "searchResultIndex"]],
];

function citationAt(citation: JsonObject, path: Path): Citation {
  for (const [kind, numberAt] of NUMBERS) {
    const number = valueAt(citation, numberAt);
    if (typeof number === "number") return { kind, number, numberAt, path };
  }
  const url = citation.type === "web_search_result_location" && asString(citation.url);
  return url ? { kind: "page", url, path } : { kind: "other", path };
}

/** The citations of a block. The path is a function, so that it is built only in the rare case that there are any. */
export function citationsIn(block: JsonObject, pathOfBlock: () => Path): Citation[] | undefined {
  const list = LISTS.find((path) => asArray(valueAt(block, path)).length > 0);
  return (
    list &&
    asArray(valueAt(block, list)).map((citation, index) =>
      citationAt(asObject(citation), [...pathOfBlock(), ...list, index]),
    )
  );
}

function sourceAt(block: unknown, pathOfBlock: () => Path): Source[] {
  if (!isObject(block)) return [];
  const { type, url } = block;
  const isDocument = type === "document" || type === "web_fetch_result" || (!type && isObject(block.document));
  if (isDocument) return [{ kind: "document", path: pathOfBlock() }];
  if (type === "search_result" || isObject(block.searchResult)) return [{ kind: "search-result", path: pathOfBlock() }];
  return type === "web_search_result" && typeof url === "string" ? [{ kind: "page", url, path: pathOfBlock() }] : [];
}

/** `content` is one block, a list of them, or such a list under `value`. */
export function sourcesIn(content: unknown, pathOfContent: () => Path): Source[] | undefined {
  if (typeof content !== "object") return undefined;
  const list = Array.isArray(content) ? content : asObject(content).value;
  const inner = list === content ? [] : ["value"];
  const sources = Array.isArray(list)
    ? list.flatMap((block, index) => sourceAt(block, () => [...pathOfContent(), ...inner, index]))
    : sourceAt(content, pathOfContent);
  return sources.length > 0 ? sources : undefined;
}
