import type { Proposal } from "../transcript/edits.js";
import { partsOf } from "../transcript/outline.js";
import type { ResultPart } from "../transcript/parts.js";
import { READ_GONE } from "../transcript/stubs.js";
import type { Pass } from "./pass.js";
import { earlierReads } from "./reads.js";

/** Amends a result that refers the model to an earlier read, once that read has been cut. */
export const unchangedReads: Pass = {
  name: "prune",
  run(outline, { source, count }) {
    const reads = outline === source ? [] : [...earlierReads(source.messages)];
    const present = new Set(reads.length > 0 ? partsOf(outline.messages, "result") : []);
    const isWhole = (result: ResultPart): boolean =>
      present.has(result) && !result.stub && outline.replaced.get(result)?.op !== "stub";
    return reads.flatMap(([part, read]): Proposal[] =>
      isWhole(part) && !part.uneditable && !part.cannotBeStubbed && !isWhole(read)
        ? [{ op: "stub", part, text: READ_GONE, tokens: count(READ_GONE), reason: { kind: "read-gone" } }]
        : [],
    );
  },
};
