import { toJsonl } from "../support/files.js";

// Small Gemini CLI sessions in the shapes that the client's versions write.

export const GEMINI_ID = "3f9a61c2-7b04-4d58-9e13-c05a8d2b7e64";
const timestamp = "2026-03-10T09:00:00.000Z";

export const header = (sessionId = GEMINI_ID, kind = "main") => ({
  sessionId,
  projectHash: "0".repeat(64),
  startTime: timestamp,
  lastUpdated: timestamp,
  kind,
});
export const prompt = (id: string, text: string) => ({ id, timestamp, type: "user", content: [{ text }] });
export const reply = (id: string, content: string) => ({
  id,
  timestamp,
  type: "gemini",
  content,
  model: "gemini-2.5-pro",
});
export const preamble = prompt("preamble", "<session_context>\nThe project is tally.\n</session_context>");

export const response = (id: string, output = `line of ${id}\n`.repeat(150)) => ({
  functionResponse: { id, name: "read_file", response: { output } },
});
export const listedCall = (id: string, result: unknown = [response(id)]) => ({
  id,
  name: "read_file",
  args: { file_path: `src/${id}.js` },
  result,
  status: "success",
  resultDisplay: `shown for ${id}`,
});

/** `log` has results in messages of their own. `older` has them only under the calls. */
function step(name: string, ids: string[], shape: "log" | "older") {
  const said = reply(name, `Reading ${ids.join(" and ")}.`);
  const results = { id: `${name}-results`, timestamp, type: "user", content: ids.map((id) => response(id)) };
  return [said, { ...said, toolCalls: ids.map((id) => listedCall(id)) }, ...(shape === "log" ? [results] : [])];
}

export const geminiRecords = (shape: "log" | "older") => [
  header(),
  ...(shape === "log" ? [preamble] : []),
  prompt("ask", "Why is the total a cent short?"),
  ...step("one", ["c1"], shape),
  ...step("two", ["c2", "c3"], shape),
  ...step("three", ["c4"], shape),
  reply("cause", "It rounds each part down."),
  prompt("fix", "Fix it."),
  ...step("four", ["c5"], shape),
  ...step("five", ["c6"], shape),
  reply("done", "Fixed."),
  { $set: { lastUpdated: timestamp } },
];

/** What a resume appends to an `older` log: each reply's results once more, and the order of it all. */
export function resumeOf(records) {
  const messages = [...new Map(records.filter(({ id }) => id).map((record) => [record.id, record])).values()];
  const callers = messages.filter(({ toolCalls }) => toolCalls);
  const resultsOf = ({ toolCalls }) => toolCalls.flatMap(({ result }) => result);
  const updates = callers.map((message) => ({
    id: message.id,
    content: [
      { text: message.content },
      ...message.toolCalls.map(({ id, name, args }) => ({ functionCall: { id, name, args } })),
    ],
    toolCalls: message.toolCalls.map(({ id }) => ({ id, result: resultsOf(message) })),
  }));
  const ids = messages.flatMap(({ id, toolCalls }) => (toolCalls ? [id, `${id}_response`] : [id]));
  return [
    { $set: { sessionId: records[0].sessionId } },
    preamble,
    ...callers.map((message) => ({
      id: `${message.id}_response`,
      timestamp,
      type: "user",
      content: resultsOf(message),
    })),
    { $patch: { updates, orderIds: [preamble.id, ...ids] } },
  ];
}

const older = geminiRecords("older");
const messages = [...new Map(older.flatMap((record) => ("id" in record ? [[record.id, record]] : []))).values()];

export const GEMINI_FILES = {
  "log.jsonl": toJsonl(geminiRecords("log")),
  "older.jsonl": toJsonl(older),
  "resumed.jsonl": toJsonl([...older, ...resumeOf(older)]),
  "document.json": JSON.stringify({ ...header(), messages }, null, 2),
};
