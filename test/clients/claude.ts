import { join } from "node:path";
import { isUuid, objects, parseRecords } from "./json.js";
import { inspectMessages } from "./messages.js";
import { MOCK_KEY, MOCK_URL } from "./mock.js";
import type { Driver } from "./types.js";

export const claude: Driver = ({ session, home, cwd }) => {
  // A continued session can open with records of its predecessor, so the last id is the file's own.
  const id = parseRecords(session.bytes)
    .map((record) => record.sessionId)
    .filter(isUuid)
    .at(-1);
  if (!id) return { problem: "no record has a UUID as its sessionId" };

  const config = join(home, ".claude");
  const copy = join(config, "projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"), `${id}.jsonl`);
  return {
    files: { [copy]: session.bytes },
    copy,
    args: ["-p", "continue", "--resume", id],
    env: {
      CLAUDE_CONFIG_DIR: config,
      ANTHROPIC_API_KEY: MOCK_KEY,
      ANTHROPIC_BASE_URL: MOCK_URL,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_TELEMETRY: "1",
    },
    inspect({ requests }, after) {
      // Side queries carry no tools.
      const inspection = inspectMessages(requests.filter((body) => objects(body.tools).length > 0));
      if (after.includes('"subtype":"compact_boundary"', session.bytes.length)) {
        inspection.problems.push("the client auto-compacted on resume (stale message.usage?)");
      }
      return inspection;
    },
  };
};
