import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { clientFolder } from "../../agents/agent.js";
import { failureText } from "../../errors.js";
import { anthropic } from "../../formats/anthropic.js";
import { compact } from "../../library/compact.js";
import { MessageList } from "../../library/message-list.js";
import { type CompactOptions, contextOf, settingsFrom } from "../../library/options.js";
import { resolvePolicy } from "../../policy/policy.js";
import { formatCount } from "../../report/numbers.js";
import { totalTokens } from "../../transcript/outline.js";
import { STORE_NAME } from "../../transcript/spill-names.js";
import { oneLine } from "../notices.js";
import { PROJECT_STORE, projectOptions } from "../project-options.js";
import { mayBindThinking } from "../thinking.js";
import { Conversation, type Message } from "./conversation.js";
import type { ApiMessage, CutAnswer, CutRequest } from "./protocol.js";

/** A cut costs the prompt cache and the model's thinking, which a smaller saving does not repay. */
const MIN_FREED_SHARE = 0.1;
/** The share of the limit that has to be free afterwards. */
const MIN_ROOM_SHARE = 0.25;
/** The client ends the run if the context keeps filling up again within three steps. */
const MIN_ROOM_STEPS = 4;

function tokensIn(messages: readonly ApiMessage[]): number {
  const list = new MessageList(messages, contextOf(resolvePolicy({}), null), { format: anthropic });
  return totalTokens(list.transcript.outline);
}

/** The agent reads its project's folder of sessions without asking, and cleaning the work tree leaves that alone. */
function storeFor({ project, sessionId }: CutRequest): string {
  const projects = join(clientFolder("CLAUDE_CONFIG_DIR", ".claude"), "projects");
  const folders = existsSync(projects) ? readdirSync(projects).map((name) => join(projects, name)) : [];
  const folder = folders.find((each) => existsSync(join(each, `${sessionId}.jsonl`)));
  return folder === undefined ? join(project, PROJECT_STORE) : join(folder, STORE_NAME);
}

/** The policies to try, the mildest first. One that the user chose is the only one. */
function policiesFor(request: CutRequest): CompactOptions[] {
  // The client decides when to cut.
  const { trigger, step, ...options } = projectOptions(request.project, storeFor(request), request.model);
  const isDefault = options.preset === undefined && resolvePolicy(options).preset !== undefined;
  const common = { ...options, format: anthropic.name };
  return isDefault ? [common, { ...common, preset: "aggressive" }] : [common];
}

/** The same policy with the same pointers, but it writes no spill. */
function dryRun({ spillDir, ...options }: CompactOptions): CompactOptions {
  const { prefix } = settingsFrom({ spillDir, ...options });
  return { ...options, backend: prefix === null ? null : { prefix, write() {} } };
}

/** The context's size in the client's tokens. */
interface Sizes {
  before: number;
  after(cut: readonly Message[]): number;
  /** A cut frees enough room if it leaves less than this. */
  most: number;
}

function sizesOf({ usage, sent, isFull }: CutRequest, messages: readonly Message[]): Sizes {
  const estimate = tokensIn(sent);
  // The client counts more tokens than the estimate does, so what is freed is scaled to its figure.
  const scale = usage.messages === undefined ? 1 : usage.messages / Math.max(1, estimate);
  const before = Math.round(usage.overhead + estimate * scale);
  const shown = tokensIn(messages);
  const after = (cut: readonly Message[]): number =>
    Math.round(Math.max(usage.overhead, before - (shown - tokensIn(cut)) * scale));

  // A request that the API refused as too long makes the client compact below its own limit.
  const limit = isFull && usage.messages !== undefined ? Math.min(usage.limit, before) : usage.limit;
  const replies = messages.flatMap(({ role }, index) => (role === "assistant" ? [index] : []));
  const newestSteps = isFull ? tokensIn(messages.slice(replies.at(-MIN_ROOM_STEPS))) * scale : 0;
  const room = Math.max(limit * MIN_ROOM_SHARE, newestSteps);
  return { before, after, most: Math.min(limit - room, before - (before - usage.overhead) * MIN_FREED_SHARE) };
}

async function cutOrDecline(request: CutRequest): Promise<CutAnswer> {
  // The client may change the start of its requests when it compacts, so even thinking before the cut may be stale.
  const conversation = new Conversation(request.rows, request.sent, !mayBindThinking(request.model));
  const { messages } = conversation;
  const { before, after, most } = sizesOf(request, messages);
  const cutWith = async (options: CompactOptions): Promise<Message[]> =>
    conversation.writable((await compact(messages, options)).messages);

  let smallest = before;
  for (const options of policiesFor(request)) {
    const tokensAfter = after(await cutWith(dryRun(options)));
    smallest = Math.min(smallest, tokensAfter);
    if (tokensAfter >= most) continue;
    const rows = conversation.rowsOf(await cutWith(options));
    const notice = `Freed about ${formatCount(before - tokensAfter)} of ${formatCount(before)} tokens, with no summary.`;
    return { kind: "cut", rows, tokensBefore: before, tokensAfter, notice };
  }
  const freed = `${formatCount(before - smallest)} of ${formatCount(before)} tokens`;
  return { kind: "declined", reason: `cutting tool output would not free enough room (about ${freed}).` };
}

/** Cuts a conversation for the mod, or says why the client's own summary has to do. */
export function cut(request: CutRequest): Promise<CutAnswer> {
  return cutOrDecline(request).catch((error: unknown) => ({ kind: "declined", reason: oneLine(failureText(error)) }));
}
