import type { Proposal } from "../transcript/edits.js";
import { firstPart } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

/** Removes a cache point that edits have left first in its message, which the provider would refuse. */
export const cachePoints: Pass = {
  name: "cache-points",
  run(outline, { source }) {
    const leading = (outline.messages === source.messages ? [] : outline.messages)
      .map(firstPart)
      .filter((part) => part.kind === "text" && part.isCachePoint);
    const ledBefore = new Set(leading.length > 0 ? source.messages.map(firstPart) : []);
    return leading
      .filter((part) => !ledBefore.has(part))
      .map((part): Proposal => ({ op: "remove", parts: [part], reason: { kind: "cache-point" } }));
  },
};
