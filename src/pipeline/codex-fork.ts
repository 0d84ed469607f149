import { CtxwinError } from "../errors.js";
import { codex } from "../formats/codex/index.js";
import { linesOf } from "../io/lines.js";
import { remove, set } from "../json/change.js";
import { asNumber, asObject, tryParse } from "../json/value.js";
import { inheritedRanges } from "../sessions/codex-parents.js";
import { rowOf } from "./conversations.js";
import type { Layout } from "./layout.js";
import type { Workspace } from "./workspace.js";

const PARENT_KEYS = ["history_base", "forked_from_id", "forked_from_ordinal_exclusive"];

/** A Codex fork or revert holds only its own turns. This puts its parents' lines in, so that it stands alone. */
export async function flattenCodexFork(workspace: Workspace, layout: Layout): Promise<void> {
  if (layout.name !== "messages" || layout.format !== codex) return;
  const [first] = linesOf(workspace.source);
  const base = asObject(asObject(tryParse(first?.bytes.toString() ?? "")).payload).history_base;
  if (!first || !base) return;
  const { job, report } = workspace.run;
  const ranges = inheritedRanges(job.path, asObject(base));
  if (!ranges) {
    throw new CtxwinError(
      "this Codex fork holds only its own turns, and the parent rollout that it continues was not found. Put the parent beside it, or run ctxwin on the fork in Codex's sessions folder.",
    );
  }

  await workspace.round((splicer) => {
    const meta = rowOf(first);
    const changes = [set(["ordinal"], 0), ...PARENT_KEYS.map((key) => remove(["payload", key]))];
    splicer.apply(meta, { before: [], changes, after: [] });
    splicer.lines.add(meta.line, asNumber(asObject(base).end_ordinal_exclusive) - 1);
    splicer.replace(splicer.lineEnd(meta), splicer.lineEnd(meta), (sink) => {
      for (const { copyTo } of ranges) copyTo(sink);
    });
  });
  report.notes.push(
    `The output includes the history that this fork inherits from ${ranges.map(({ path }) => path).join(", ")}.`,
  );
}
