import type { Proposal } from "../transcript/edits.js";
import { type Message, partsOf } from "../transcript/outline.js";
import type { TextPart } from "../transcript/parts.js";
import { irremovableParts } from "./essentials.js";
import type { Pass } from "./pass.js";
import { asOfLastStep } from "./stale.js";

const skillsIn = ({ role, parts, pinned }: Message): TextPart[] =>
  role === "context" && !pinned ? parts.flatMap((part) => (part.kind === "text" && part.skill ? part : [])) : [];

/** Removes a skill that the client sent as a message of its own, once it has sent that skill again. */
export const reloadedSkills: Pass = {
  name: "prune",
  isOn: ({ prune }) => prune.keepLast !== undefined,
  run(outline, { policy }) {
    if (!partsOf(outline.messages, "text").some(({ skill }) => skill)) return [];
    const loads = asOfLastStep(outline.messages, policy).flatMap(skillsIn);
    const newest = new Map(loads.map((part) => [part.skill, part]));
    return loads
      .filter((part) => newest.get(part.skill) !== part && !irremovableParts(outline).has(part))
      .map((part): Proposal => ({ op: "remove", parts: [part], reason: { kind: "skill-reloaded" } }));
  },
};
