import { ensure } from "../collections.js";
import type { Edit } from "../transcript/edits.js";
import { counted } from "./numbers.js";

// Sorts a run's edits by what they do to the transcript, and says that in a user's words.

const PAST = {
  add: "Added",
  fix: "Fixed",
  lower: "Lowered",
  make: "Made",
  move: "Moved",
  remove: "Removed",
  replace: "Replaced",
  shorten: "Shortened",
  update: "Updated",
} as const;

type Wording = readonly [verb: keyof typeof PAST, object: (count: number) => string];

const toFiles = (count: number): string => (count === 1 ? "to a file" : "to files");

/** In the order in which they are shown. */
const WORDING = {
  fixed: ["fix", (n) => counted(n, "fault")],
  "old-moved": ["move", (n) => `${counted(n, "older tool result")} ${toFiles(n)}`],
  "old-replaced": ["replace", (n) => `${counted(n, "older tool result")} with a placeholder`],
  "large-moved": ["move", (n) => `${counted(n, "very large tool result")} ${toFiles(n)}`],
  "large-shortened": ["shorten", (n) => counted(n, "very large tool result")],
  "budget-moved": ["move", (n) => `${counted(n, "tool result")} ${toFiles(n)} to fit the budget`],
  "budget-replaced": ["replace", (n) => `${counted(n, "tool result")} with a placeholder`],
  previews: ["remove", (n) => `the preview of ${counted(n, "result")} that an earlier run cut`],
  "arguments-moved": ["move", (n) => `the large arguments of ${counted(n, "tool call")} ${toFiles(n)}`],
  "arguments-removed": ["remove", (n) => `the large arguments of ${counted(n, "tool call")}`],
  "prompts-moved": ["move", (n) => `the middle of ${counted(n, "very long prompt")} ${toFiles(n)}`],
  "prompts-shortened": ["remove", (n) => `the middle of ${counted(n, "very long prompt")}`],
  calls: ["remove", (n) => `${counted(n, "older tool call")} with ${n === 1 ? "its result" : "their results"}`],
  messages: ["remove", (n) => counted(n, "older message")],
  skills: ["remove", (n) => `${counted(n, "earlier load")} of a skill that was loaded again`],
  notes: ["add", (n) => `${counted(n, "short note")} in place of what is removed`],
  "notes-with-files": ["add", (n) => `${counted(n, "note")} pointing to the removed content in files`],
  reasoning: ["remove", (n) => `${counted(n, "block")} of older reasoning`],
  invalidated: ["remove", (n) => `${counted(n, "thinking block")} signed before the cuts`],
  order: ["add", (n) => `${counted(n, "short message")} to keep the roles in order`],
  pointers: ["update", (n) => `${counted(n, "reference")} to content that is cut`],
  leftovers: ["make", (n) => `${counted(n, "small edit")} to tidy up after the cuts`],
  records: ["remove", (n) => `${counted(n, "log record")} that the model is not sent`],
  copies: ["remove", (n) => `display copies of output from ${counted(n, "log record")}`],
  usage: ["lower", (n) => `the context size recorded in ${n === 1 ? "the session" : counted(n, "session")}`],
} satisfies Record<string, Wording>;

export type ChangeKind = keyof typeof WORDING;
export type Changes = Map<ChangeKind, { count: number; tokensSaved: number }>;

function removalKind({ parts, pass, reason }: Edit & { op: "remove" }): ChangeKind {
  if (reason.kind === "invalidated") return "invalidated";
  if (reason.kind === "skill-reloaded") return "skills";
  if (pass === "window" && (reason.kind === "window" || reason.kind === "budget")) return "messages";
  if (parts.some(({ kind }) => kind === "call")) return "calls";
  return parts.every(({ kind }) => kind === "reasoning") ? "reasoning" : "leftovers";
}

function stubKind({ part, reason, spill }: Edit & { op: "stub" }): ChangeKind {
  if (reason.kind === "read-gone") return "pointers";
  if (part.stub) return "previews";
  if (reason.kind === "oversized") return spill ? "large-moved" : "large-shortened";
  if (reason.kind === "stale") return spill ? "old-moved" : "old-replaced";
  return spill ? "budget-moved" : "budget-replaced";
}

export function changeKindOf(edit: Edit): ChangeKind {
  switch (edit.op) {
    case "stub":
      return stubKind(edit);
    case "remove":
      return removalKind(edit);
    case "inputs":
      return edit.spill ? "arguments-moved" : "arguments-removed";
    case "excerpt":
      return edit.spill ? "prompts-moved" : "prompts-shortened";
    case "insert":
      if (edit.reason.kind === "alternation" || edit.reason.kind === "system-order") return "order";
      return edit.spill ? "notes-with-files" : "notes";
    case "repoint":
      return "pointers";
    case "drop":
      return "records";
    case "strip-copy":
      return "copies";
    case "set-usage":
      return "usage";
    default:
      return "leftovers";
  }
}

export function addChange(changes: Changes, kind: ChangeKind, count: number, tokensSaved: number): void {
  const sum = ensure(changes, kind, () => ({ count: 0, tokensSaved: 0 }));
  sum.count += count;
  sum.tokensSaved += tokensSaved;
}

export function mergeChanges(sum: Changes, more: Changes): Changes {
  for (const [kind, { count, tokensSaved }] of more) addChange(sum, kind, count, tokensSaved);
  return sum;
}

/** A sentence for each kind of change, such as "Moved 25 older tool results to files". */
export function describeChanges(changes: Changes, dryRun: boolean): { text: string; tokensSaved: number }[] {
  return (Object.entries(WORDING) as [ChangeKind, Wording][]).flatMap(([kind, [verb, object]]) => {
    const change = changes.get(kind);
    if (!change) return [];
    return {
      text: `${dryRun ? `Would ${verb}` : PAST[verb]} ${object(change.count)}`,
      tokensSaved: change.tokensSaved,
    };
  });
}
