import { hash } from "node:crypto";
import { ensure } from "../collections.js";
import type { Spelling } from "../tables/providers.js";
import { headOf, identifier } from "../text.js";
import { partsOf } from "../transcript/outline.js";
import type { CallPart } from "../transcript/parts.js";
import { callLabel, problemAt, providerRule, type Rule } from "./rule.js";

// Ids and names that break a provider's pattern or length.

const HASH_CHARS = 8;

function fitting({ chars = "^", least = 1, most }: Spelling): RegExp {
  return new RegExp(`^[${chars}]{${least},${most ?? ""}}$`);
}

function inWords({ chars, least, most }: Spelling): string {
  const length = most === undefined ? "only" : `${least === most ? "exactly" : "at most"} ${most}`;
  return `${length} characters${chars ? ` of [${chars}]` : ""}`;
}

/** The valid name that is nearest to `text` and not in `taken`. It is added to `taken`. */
function respelled(text: string, spelling: Spelling, taken: Set<string | undefined>): string {
  const { chars = "^", most = Number.POSITIVE_INFINITY } = spelling;
  const [fits, joint] = [fitting(spelling), fitting({ chars }).test("_") ? "_" : ""];
  // A model may write its arguments into a name. Findings show the new name, so it leaves those out.
  const plain = [...text.replace(/["'{(<=\n].*/s, "")]
    .map((char) => (fitting({ chars }).test(char) ? char : joint))
    .join("");
  let candidate = plain;
  for (let attempt = 0; !fits.test(candidate) || taken.has(candidate); attempt++) {
    const digest = hash("sha256", `${text} ${taken.size} ${attempt}`);
    candidate =
      (headOf(plain, most - HASH_CHARS - joint.length) + joint).padEnd((spelling.least ?? 0) - HASH_CHARS, "x") +
      digest.slice(0, HASH_CHARS);
  }
  taken.add(candidate);
  return candidate;
}

/** The calls whose id or name breaks the pattern. Calls written as text are left out, since no API checks those. */
const misfits = (calls: readonly CallPart[], key: "id" | "tool", spelling: Spelling | undefined): CallPart[] => {
  const fits = spelling && fitting(spelling);
  return fits
    ? calls.filter((call) => call[key] !== undefined && !call.locator.frame && !call.server && !fits.test(call[key]))
    : [];
};

export const callId: Rule = providerRule("call-id", ({ messages }, { callId: spelling, title }) => {
  const calls = partsOf(messages, "call");
  const bad = misfits(calls, "id", spelling);
  const taken = new Set(bad.length > 0 ? calls.map(({ id }) => id) : []);
  return bad.map((call) => {
    const id = respelled(call.id ?? "", spelling ?? {}, taken);
    const fault = `the id of ${callLabel(call)} does not fit: ${title} takes ${inWords(spelling ?? {})}`;
    return problemAt(call, fault, {
      actions: [{ op: "rename", part: call, id }],
      summary: `renamed the pair to ${identifier(id)}`,
    });
  });
});

export const toolName: Rule = providerRule("tool-name", ({ messages }, { toolName: spelling, title }) => {
  const calls = partsOf(messages, "call");
  const bad = misfits(calls, "tool", spelling);
  const taken = new Set<string | undefined>(bad.length > 0 ? calls.map(({ tool }) => tool) : []);
  const names = new Map<string, string>();
  return bad.map((call) => {
    const name = ensure(names, call.tool, () => respelled(call.tool, spelling ?? {}, taken));
    const fault = `the tool name of ${callLabel(call)} does not fit: ${title} takes ${inWords(spelling ?? {})}`;
    return problemAt(call, fault, {
      actions: [{ op: "retool", part: call, name }],
      summary: `renamed the tool to ${identifier(name)}`,
    });
  });
});
