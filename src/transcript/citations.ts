import type { Path } from "../json/value.js";

/** The provider numbers these blocks from 0 through the whole request, each kind apart. */
export type NumberedKind = "document" | "search-result";

/** A block that a reply can cite. `path` leads to it from the row. */
export type Source = { path: Path } & ({ kind: NumberedKind } | { kind: "page"; url: string });

/** `path` leads from the row to the citation, a member of a list, and `numberAt` from there to its source's number. */
export type Citation = { path: Path } & (
  | { kind: NumberedKind; number: number; numberAt: Path }
  | { kind: "page"; url: string }
  | { kind: "other" }
);
