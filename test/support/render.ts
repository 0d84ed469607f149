import type { Entry } from "./conversation.js";
import { anthropic, anthropicBlocks, DIALECTS, type Dialect, type Json, PNG, responses, when } from "./dialects.js";
import { geminiCli, opencode, SESSION_ID, timeOf } from "./render-logs.js";

/** Where results are blocks of a user message, the user's words share that message. */
function withAside(dialect: Dialect, results: Json[], text: string): Json[] {
  const [aside, carrier] = [dialect.say("user", text), results[0]];
  if (carrier?.role !== "user") return [...results, aside];
  const key = "parts" in carrier ? "parts" : "content";
  return [{ ...carrier, [key]: [carrier[key], aside[key] === text ? { type: "text", text } : aside[key]].flat() }];
}

function messagesOf(dialect: Dialect, entry: Entry): Json[] {
  if (entry.kind !== "reply") return [dialect.say(entry.kind === "prompt" ? "user" : "system", entry.text)];
  if (entry.pending || entry.calls.length === 0) return dialect.reply(entry);
  const results = dialect.results(entry.calls);
  return [...dialect.reply(entry), ...(entry.aside ? withAside(dialect, results, entry.aside) : results)];
}

function claudeCode(entries: readonly Entry[]): Json[] {
  const records: Json[] = [{ type: "queue-operation", operation: "enqueue", sessionId: SESSION_ID }];
  const add = (parentUuid: string | null, type: string, fields: Json): string => {
    const uuid = `uuid-${records.length}`;
    records.push({
      parentUuid,
      isSidechain: false,
      type,
      ...fields,
      uuid,
      timestamp: timeOf(records.length),
      sessionId: SESSION_ID,
    });
    return uuid;
  };
  let tip: string | null = null;
  for (const [index, entry] of entries.entries()) {
    if (entry.kind !== "reply") {
      tip = add(tip, "user", {
        message: { role: "user", content: entry.text },
        isMeta: entry.kind === "system" || undefined,
      });
      continue;
    }
    if (entry.noise) add(tip, "user", { message: { role: "user", content: "a dead branch" } });
    const lines = new Map<unknown, string>();
    const usage = { input_tokens: 5, cache_read_input_tokens: 9000 + index, output_tokens: 7 };
    for (const block of anthropicBlocks(entry)) {
      tip = add(tip, "assistant", { message: { id: `msg_${index}`, role: "assistant", content: [block], usage } });
      lines.set(block.id, tip);
    }
    // Results arrive in completion order, each hanging from its own call.
    for (const call of entry.pending ? [] : index % 2 ? entry.calls : entry.calls.toReversed()) {
      const line = lines.get(call.id) ?? null;
      const parent = entry.noise ? add(line, "progress", { data: { output: "working" } }) : line;
      tip = add(parent, "user", { message: anthropic.results([call])[0], toolUseResult: { stdout: call.output } });
    }
    if (entry.aside && !entry.pending) tip = add(tip, "user", { message: { role: "user", content: entry.aside } });
  }
  return [...records, { type: "last-prompt", leafUuid: tip, sessionId: SESSION_ID }];
}

function codex(entries: readonly Entry[]): Json[] {
  const event = (payload: Json) => ({ type: "event_msg", payload });
  const usage = { input_tokens: 9000, output_tokens: 7, total_tokens: 9007 };
  const records = entries.flatMap((entry) => [
    ...when(entry.kind === "prompt", event({ type: "task_started" })),
    ...messagesOf(responses, entry).map((payload) => ({ type: "response_item", payload })),
    ...(entry.kind === "reply" && !entry.pending ? entry.calls : []).map(({ id, output }) =>
      event({ type: "item_completed", item: { type: "CommandExecution", id, aggregated_output: output } }),
    ),
    ...when(entry.kind === "reply", event({ type: "token_count", info: { last_token_usage: usage } })),
  ]);
  const meta = {
    type: "session_meta",
    payload: { id: SESSION_ID, cwd: "/project", base_instructions: { text: "Be brief." } },
  };
  return [meta, ...records].map((record, ordinal) => ({ timestamp: timeOf(ordinal), ordinal, ...record }));
}

const piDialect: Dialect = {
  say: (role, text) => ({ role, content: [{ type: "text", text }] }),
  reply: ({ text, reasoning, calls }) => [
    {
      role: "assistant",
      api: "anthropic-messages",
      usage: { input: 9000, output: 7, totalTokens: 9007 },
      content: [
        ...when(reasoning, { type: "thinking", thinking: reasoning, thinkingSignature: "c2ln" }),
        ...when(text, { type: "text", text }),
        ...calls.map(({ id, tool, input }) => ({ type: "toolCall", id, name: tool, arguments: input })),
      ],
    },
  ],
  results: (calls) =>
    calls.map(({ id, tool, output, error, image }) => ({
      role: "toolResult",
      toolCallId: id,
      toolName: tool,
      isError: error,
      details: { copy: output },
      content: [{ type: "text", text: output }, ...when(image, { type: "image", data: PNG, mimeType: "image/png" })],
    })),
};

function pi(entries: readonly Entry[]): Json[] {
  const records: Json[] = [{ type: "session", version: 3, id: SESSION_ID, cwd: "/project" }];
  const add = (parentId: string | null, message: Json): string => {
    const id = `e${records.length}`;
    records.push({ type: "message", id, parentId, timestamp: timeOf(records.length), message });
    return id;
  };
  let tip: string | null = null;
  for (const entry of entries) {
    if (entry.kind === "reply" && entry.noise) add(tip, piDialect.say("user", "a dead branch"));
    for (const message of messagesOf(piDialect, entry)) tip = add(tip, message);
  }
  return records;
}

const SESSIONS: Record<string, (entries: readonly Entry[]) => Json[]> = {
  "claude-code": claudeCode,
  codex,
  pi,
  "pi-messages": (entries) =>
    entries
      .flatMap((entry) =>
        entry.kind === "system" ? { role: "system", content: entry.text } : messagesOf(piDialect, entry),
      )
      .map((message) => ({ ...message, ...(message.role === "assistant" && { stopReason: "stop" }), timestamp: 1 })),
  "gemini-cli": geminiCli,
  opencode,
};

/** The conversation's records in the named format. */
export function render(format: string, entries: readonly Entry[]): Json[] {
  const dialect = DIALECTS[format];
  const records = dialect ? entries.flatMap((entry) => messagesOf(dialect, entry)) : SESSIONS[format]?.(entries);
  if (!records) throw new Error(`no renderer for ${format}`);
  return dialect?.finish?.(records) ?? records;
}
