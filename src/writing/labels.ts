import type { Labels, LineEdit } from "../agents/agent.js";
import { agentFor } from "../agents/index.js";
import { pushTo } from "../collections.js";
import type { Format } from "../formats/shared/format.js";
import type { Source } from "../io/source.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Plan } from "../passes/plan.js";
import type { RecordOutcome } from "../rewrite/rewrite.js";
import { headOf } from "../text.js";
import type { RecordEdits } from "./record-writer.js";

// The title and parent id that a fork gets, so that users can tell it from its parent.

const PROMPT_CHARS = 60;
const ID_CHARS = 8;
/** A fork of a fork gets a new mark in place of the old one. */
const MARK = /\s*\(ctxwin [0-9a-f]{8}\)$/;

export const labelsOf = ({ format }: Conversation, source: Source): Labels =>
  agentFor(format)?.labelsOf?.(source) ?? {};

/** Clients show the first prompt of a session that has no title. */
const promptTitle = ({ firstPrompt = "" }: Conversation): string =>
  headOf(firstPrompt.trim().replace(/\s+/g, " "), PROMPT_CHARS).trimEnd();

/** For the new session `id`, made from the one that is read from `source` and lies at `path`. */
export function forkLabels(parent: Conversation, source: Source, path: string, id: string): Labels {
  const title = (labelsOf(parent, source).title || promptTitle(parent)).replace(MARK, "");
  const mark = agentFor(parent.format)?.shortId?.(id) ?? id.slice(0, ID_CHARS);
  return { title: `${title} (ctxwin ${mark})`.trim(), forkOf: parent.session?.id, parentPath: path };
}

/** Clients name an untitled session by its first prompt. If slimming may drop that prompt, this makes it the title. */
export function keptTitle(conversation: Conversation, source: Source, { edits }: Plan): Labels | undefined {
  if (!conversation.session?.resumable || !edits.some(({ reason }) => reason.kind === "history")) return undefined;
  const title = !labelsOf(conversation, source).title && promptTitle(conversation);
  return title ? { title } : undefined;
}

/** Adds the edits that give the session `id` its labels. */
export function withLabels(
  rewrite: RecordEdits,
  format: Format,
  source: Source,
  id: string,
  labels: Labels,
): RecordEdits {
  return withLineEdits(rewrite, agentFor(format)?.labelEdits?.(source, id, labels) ?? []);
}

export function withLineEdits(rewrite: RecordEdits, all: readonly LineEdit[]): RecordEdits {
  const edits = new Map<number, LineEdit[]>();
  for (const edit of all) pushTo(edits, edit.line, edit);
  return {
    records: rewrite.records,
    outcome: (record) =>
      (edits.get(record.line) ?? []).reduce<RecordOutcome>(
        (outcome, { changes = [], after = [] }) => ({
          before: outcome.before,
          changes:
            outcome.changes === "drop" || record.use === "unread"
              ? outcome.changes
              : changes === "drop"
                ? changes
                : [...outcome.changes, ...changes],
          after: [...outcome.after, ...after],
        }),
        rewrite.outcome(record),
      ),
  };
}
