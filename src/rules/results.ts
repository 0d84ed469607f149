import { pushTo } from "../collections.js";
import { holdsUserWords } from "../tables/tools.js";
import { exactPayload } from "../transcript/contents.js";
import { type Action, insertNote } from "../transcript/edits.js";
import { partsOf } from "../transcript/outline.js";
import type { CallPart, ResultPart } from "../transcript/parts.js";
import { placeOf } from "../transcript/rows.js";
import { quotedResult } from "../transcript/stubs.js";
import { answer } from "./placement.js";
import { callLabel, type Problem, problemAt, type Rule, type RuleContext } from "./rule.js";

/** Takes a result out. One that holds the user's words stays as a quotation, since no call can bring those back. */
function dropOrQuote(result: ResultPart, summary: string, { count }: RuleContext): Problem["fix"] {
  const removal: Action = { op: "remove", parts: [result] };
  if (!holdsUserWords(result) || !result.reread) return { actions: [removal], summary };
  const quotation = quotedResult(exactPayload(result, result.reread(result.row)).text);
  return {
    actions: [removal, insertNote(quotation, "user", "after", result, count)],
    summary: "kept the user's words in it as quoted text",
  };
}

/** Which of a call's results to keep: the first real one, or else the last "pending", or else the first placeholder. */
const bestOf = (results: readonly ResultPart[]): ResultPart =>
  results.find(({ provisional }) => !provisional) ??
  results.findLast(({ provisional }) => provisional === "pending") ??
  (results[0] as ResultPart);

export const duplicateResult: Rule = {
  name: "duplicate-result",
  severity: "error",
  check({ messages }, context) {
    const further = new Map<CallPart, ResultPart[]>();
    for (const result of partsOf(messages, "result"))
      if (result.call && result.call.result !== result && !result.partial) pushTo(further, result.call, result);

    return [...further].flatMap(([call, results]) => {
      const first = call.result as ResultPart;
      const best = bestOf([first, ...results]);
      const fixFor = (result: ResultPart): Problem["fix"] => {
        if (result !== best) {
          const summary = best === first ? "kept the first" : "dropped it";
          // Spill files are named by their content, so equal names show a mere repeat.
          const isRepeat = result.files.join() === best.files.join();
          return isRepeat
            ? { actions: [{ op: "remove", parts: [result] }], summary }
            : dropOrQuote(result, summary, context);
        }
        // Move the better result now, and drop the first in the next round, so that the message of results is never
        // left empty.
        if (context.placement().misplaced.has(best))
          return { actions: answer(context.placement(), call, best.tokens, best), summary: "moved it behind its call" };
        return dropOrQuote(first, "kept it, since the first only held its place", context);
      };
      return results.map((result) =>
        problemAt(result, `${callLabel(result)} already has a result, in ${placeOf(first.row)}`, fixFor(result)),
      );
    });
  },
};

export const orphanResult: Rule = {
  name: "orphan-result",
  severity: "error",
  check({ messages }, context) {
    const orphans = partsOf(messages, "result").filter((result) => !result.call && !result.standalone);
    if (orphans.length === 0) return [];
    const [waiting, withStandIn] = [new Map<string, CallPart[]>(), new Map<string, CallPart[]>()];
    for (const call of partsOf(messages, "call").filter(({ server }) => !server)) {
      if (!call.result) pushTo(waiting, call.id ?? call.tool, call);
      else if (call.result.provisional) pushTo(withStandIn, call.id ?? call.tool, call);
    }

    // Real results are matched first, and may take a call that has only a placeholder. That is later dropped as a
    // duplicate.
    orphans.sort((a, b) => Number(Boolean(a.provisional)) - Number(Boolean(b.provisional)));
    return orphans.map((result) => {
      const key = result.id ?? result.tool;
      const mayReplace = !result.provisional && result.id !== undefined;
      const call = waiting.get(key)?.shift() ?? (mayReplace ? withStandIn.get(key)?.shift() : undefined);
      return call
        ? problemAt(result, `the result of ${callLabel(call)} comes before its call, in ${placeOf(call.row)}`, {
            actions: answer(context.placement(), call, result.tokens, result),
            summary: "moved it behind its call",
          })
        : problemAt(
            result,
            `the result of ${callLabel(result)} has no call`,
            dropOrQuote(result, "dropped it", context),
          );
    });
  },
};

export const misplacedResult: Rule = {
  name: "misplaced-result",
  severity: "error",
  check: (_, { placement }) =>
    [...placement().misplaced]
      .filter((result) => result.call?.result === result)
      .map((result) => {
        const call = result.call as CallPart;
        return problemAt(
          result,
          `the result of ${callLabel(call)} does not directly follow its call, in ${placeOf(call.row)}`,
          {
            actions: answer(placement(), call, result.tokens, result),
            summary: "moved it behind its call",
          },
        );
      }),
};
