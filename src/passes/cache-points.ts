import type { Proposal } from "../transcript/edits.js";
import { firstPart } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

/** The provider refuses a cache point with nothing before it in its message, so it goes with the last such block. */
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
