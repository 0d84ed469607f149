import { memoised } from "../collections.js";
import { exactPayload } from "../transcript/contents.js";
import { declarationsIn } from "../transcript/declarations.js";
import type { Proposal } from "../transcript/edits.js";
import { type Outline, partsOf } from "../transcript/outline.js";
import type { ResultPart } from "../transcript/parts.js";
import { withDeclarations } from "../transcript/stubs.js";
import { type Fold, fold, foldEdits, foldsOf } from "./fold.js";
import { type Cuts, type PassContext, savesTokens, TO_FIT } from "./pass.js";
import { prune, stubEdit } from "./prune.js";
import { earlierReads, pathsRead } from "./reads.js";
import type { Stale } from "./stale.js";

// A budget shortens calls in tiers by age, which is counted in calls from the end. For some number m, the newest m/4
// calls keep their results, those up to m get stubs, and older ones are folded. The budget picks the largest m that
// fits.

const STUBBED_PER_WHOLE = 4;

const declarationsOf = memoised((result: ResultPart): string => {
  const { call, row, outcome, stub } = result;
  const path = call && !outcome && !stub ? pathsRead(call).at(-1) : undefined;
  return path && call?.reread ? declarationsIn(exactPayload(result, call.reread(row)).text, path) : "";
});

const referredReads = memoised(({ messages }: Outline) => new Set(earlierReads(messages).values()));

/** The stub of a file read keeps the file's declarations, unless the user asked to be rid of the content. */
function fullerStub(stub: Proposal, context: PassContext): Proposal {
  if (stub.op !== "stub" || context.prefix === null) return stub;
  // Prune left these results alone, but on a second run it would shorten a stub with declarations. So they get none.
  if (stub.part.chars < context.policy.prune.minChars || referredReads(context.source).has(stub.part)) return stub;
  const declarations = declarationsOf(stub.part);
  if (declarations === "" || declarations.length > stub.part.chars / 2) return stub;
  const text = withDeclarations(stub.text, stub.part.tool, declarations);
  return { ...stub, text, tokens: context.count(text) };
}

/** `old` are the results that may be cut, oldest first. Each further cut lowers m by one, until only the `newest` are whole. */
export function tierCuts(
  outline: Outline,
  old: readonly Stale[],
  context: PassContext,
  { newest, mayFold }: { newest: number; mayFold: boolean },
): Cuts {
  const results = partsOf(outline.messages, "result");
  const ages = new Map(results.map((result, index) => [result, results.length - index]));
  const olderThan = (age: number): Stale[] => old.filter(({ result }) => (ages.get(result) ?? 0) > age);
  const stubs = new Map<Stale, Proposal>();
  for (const item of old) {
    const stub = item.isProtected ? undefined : stubEdit(item.result, context, TO_FIT);
    if (stub && savesTokens(outline, stub)) stubs.set(item, Object.assign(stub, { pass: prune.name }));
  }
  const fuller = memoised((stub: Proposal): Proposal => {
    const edit = fullerStub(stub, context);
    return savesTokens(outline, edit) ? edit : stub;
  });
  const known = new Map<Stale, Fold>();

  const most = STUBBED_PER_WHOLE * results.length;
  const first = (count: number): Proposal[] => {
    const m = most - count;
    const oldest = olderThan(m);
    const folds = mayFold ? foldsOf(outline, oldest, context, known) : [];
    const saving = folds.filter(({ tokensSaved }) => tokensSaved > 0);
    return [
      ...olderThan(m / STUBBED_PER_WHOLE).flatMap((item, index) => {
        const stub = stubs.get(item);
        return !stub ? [] : index < oldest.length ? stub : fuller(stub);
      }),
      ...foldEdits(outline, saving, context, TO_FIT).map((edit) => ({ ...edit, pass: fold.name })),
    ];
  };
  return { length: Math.max(0, most - STUBBED_PER_WHOLE * newest), first };
}
