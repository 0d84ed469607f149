import { join } from "node:path";
import { type Json, object, parseRecord, parseRecords } from "./json.js";
import { blocksOf, inspectMessages } from "./messages.js";
import { MOCK_KEY, MOCK_URL } from "./mock.js";
import type { Driver } from "./types.js";

const MOCK = { provider: "mock", api: "anthropic-messages", model: "mock" };
const MODEL = { id: MOCK.model, reasoning: true, input: ["text", "image"], contextWindow: 200_000 };
const PROVIDER = { baseUrl: MOCK_URL, api: MOCK.api, apiKey: MOCK_KEY, models: [MODEL] };

// pi requires a cwd that exists, and replays thinking and checks usage only for the model in use,
// so messages of the session's last model name the mock.
function forMock(bytes: Buffer, cwd: string): string {
  const last = parseRecords(bytes)
    .map((record) => object(record.message))
    .filter((message) => message.role === "assistant")
    .at(-1);
  const isLastModel = (message: Json) =>
    message.role === "assistant" && Object.keys(MOCK).every((key) => message[key] === last?.[key]);
  const adapt = (line: string) => {
    const record = parseRecord(line);
    const message = object(record.message);
    if (record.type === "session") return JSON.stringify({ ...record, cwd });
    return isLastModel(message) ? JSON.stringify({ ...record, message: { ...message, ...MOCK } }) : line;
  };
  return bytes.toString().split("\n").map(adapt).join("\n");
}

// pi passes over this damage in silence, so the request alone would not show it.
function* fileProblems(records: Json[]): Generator<string> {
  if (records.find((record) => record.type)?.type !== "session") {
    yield "no session header: pi overwrites such a file";
  }
  const ids = new Set(records.map((record) => record.id));
  for (const { id, parentId, message } of records) {
    if (parentId && !ids.has(parentId)) yield `entry ${id}: missing parent ${parentId}`;
    const { role, toolCallId, content } = object(message);
    if (role === "toolResult" && !Array.isArray(content)) {
      yield `result of ${toolCallId}: content is not a block array`;
    }
  }
}

const compactions = (records: Json[]) => records.filter((record) => record.type === "compaction").length;

export const pi: Driver = ({ session, home, cwd }) => {
  const copy = join(home, "session.jsonl");
  return {
    files: {
      [copy]: forMock(session.bytes, cwd),
      [join(home, ".pi/agent/models.json")]: JSON.stringify({ providers: { [MOCK.provider]: PROVIDER } }),
    },
    copy,
    args: ["--offline", "--provider", MOCK.provider, "--model", MOCK.model, "--session", copy, "-p", "continue"],
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    inspect({ requests }, after) {
      const records = parseRecords(session.bytes);
      const inspection = inspectMessages(requests);
      const { problems, history } = inspection;
      problems.push(...fileProblems(records));
      for (const block of history.flatMap(blocksOf)) {
        if (block.type === "tool_result" && block.content === "No result provided") {
          problems.push(`the client invented a result for ${block.tool_use_id}`);
        }
      }
      if (compactions(parseRecords(after)) > compactions(records)) {
        problems.push("the client auto-compacted on resume (stale usage?)");
      }
      return inspection;
    },
  };
};
