import { basename, isAbsolute } from "node:path";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { HOOK_AGENT } from "../agents/index.js";
import { CtxwinError, failureText } from "../errors.js";
import { ancestorPids } from "../io/ancestors.js";
import { statOf } from "../io/paths.js";
import { Interrupted } from "../io/progress.js";
import { asObject, tryParse } from "../json/value.js";
import { resolvePolicy } from "../policy/policy.js";
import { isError } from "../rules/check.js";
import { shellWord } from "../text.js";
import { runJobs } from "../threads/run-jobs.js";
import type { Job, Settings } from "../writing/job.js";
import type { Flags } from "./flags.js";
import { findConfig, loadOptions } from "./options.js";
import { print, printError } from "./print.js";
import { ProgressBar } from "./progress-bar.js";

const EVENT = "SessionEnd";
/** Below this, the tokens saved do not repay the prompt cache that an edit breaks. */
const DEFAULT_TRIGGER = 50_000;
/** The hook's timeout. Without one, the client stops a SessionEnd hook after a second and a half. */
const TIMEOUT_SECONDS = 30;

/** The path of the session that has ended, unless there is no file: a session without a prompt has none. */
async function endedSession(): Promise<string | undefined> {
  const event = asObject(isatty(0) ? undefined : tryParse(await text(process.stdin)));
  const { hook_event_name: name, transcript_path: path, session_id: id } = event;
  if (name !== EVENT || typeof path !== "string" || !isAbsolute(path)) {
    throw new CtxwinError(
      `hook needs the JSON of ${HOOK_AGENT.title}'s ${EVENT} event on stdin. "ctxwin hook --print" shows the setting.`,
    );
  }
  if (!statOf(path)?.isFile()) return undefined;
  if (basename(path) !== `${id}.jsonl`)
    throw new CtxwinError(`${path} is not named for the session that ended, so it was left alone.`);
  return path;
}

async function compactEnded(flags: Flags): Promise<void> {
  const path = await endedSession();
  if (path === undefined) return;
  const { isIgnored, optionsFor } = await loadOptions(findConfig(flags), flags);
  if (isIgnored(path)) return;
  const options = optionsFor(path);
  const settings: Settings = {
    command: "compact",
    policy: resolvePolicy({ ...options, trigger: options.trigger ?? DEFAULT_TRIGGER }),
    from: HOOK_AGENT.format,
    spillDir: options.spillDir,
    pointerPrefix: options.pointerPrefix,
    // After /clear, the client still lists the session as its own while it runs the hook.
    closing: ancestorPids(),
  };
  const job: Job = { path, found: false, destination: { kind: "in-place" } };
  const [report] = await runJobs([job], settings, 1, new ProgressBar(false));
  if (report?.status === "failed") throw new CtxwinError(`${path}: ${report.error}`);
  const finding = report?.status === "invalid" && report.findings.find(isError);
  if (finding) {
    throw new CtxwinError(
      `${path}:${finding.line}: ${finding.message}, so it was left alone. "ctxwin compact --dry-run" on it says more.`,
    );
  }
}

/** `typed` are the command's own arguments, which the printed setting repeats. */
export async function hook(flags: Flags, typed: readonly string[]): Promise<void> {
  if (flags.print) {
    await loadOptions(findConfig(flags), flags);
    const command = ["ctxwin", ...typed.filter((word) => word !== "--print")].map(shellWord).join(" ");
    const hooks = { [EVENT]: [{ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] }] };
    return print("stdout", [JSON.stringify({ hooks }, undefined, 2)]);
  }
  try {
    await compactEnded(flags);
  } catch (error) {
    if (error instanceof Interrupted) throw error;
    // Print the error but exit 0, since the client would report a failed hook as its own error.
    printError(failureText(error));
  }
}
