import { join } from "node:path";
import { type Json, object, objects } from "./json.js";
import { MOCK_KEY, MOCK_URL } from "./mock.js";
import type { Driver, Inspection } from "./types.js";

const INVENTED = "Command execution was interrupted or cancelled";
const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  tools: { useRipgrep: false },
  // With a named model the client asks no router first.
  model: { name: "gemini-2.5-pro" },
};

const partsOf = (turn: Json | undefined, key: string) => objects(objects(turn?.parts).map((part) => part[key]));

function* turnProblems(turn: Json, previous: Json | undefined, next: Json | undefined): Generator<string> {
  const has = (other: Json | undefined, key: string, id: unknown) => partsOf(other, key).some((part) => part.id === id);
  if (objects(turn.parts).length === 0) yield "no parts";
  for (const { id } of partsOf(turn, "functionCall")) {
    if (previous?.role !== "user") yield `call ${id} does not follow a user turn`;
    if (!has(next, "functionResponse", id)) yield `unanswered call ${id}`;
  }
  for (const { id, response } of partsOf(turn, "functionResponse")) {
    if (!has(previous, "functionCall", id)) yield `orphan response ${id}`;
    if (object(response) !== response) yield `response ${id} is not an object`;
    if (String(object(response).output).startsWith(INVENTED)) yield `the client invented a result for ${id}`;
  }
}

/** The Gemini API's structural rules. */
function inspectContents(all: Json[]): Inspection {
  // Side queries carry no tools.
  const requests = all.filter((body) => objects(body.tools).some(({ functionDeclarations }) => functionDeclarations));
  const history = objects(requests[0]?.contents);
  const problems = history.flatMap((turn, i) =>
    [...turnProblems(turn, history[i - 1], history[i + 1])].map((problem) => `turn ${i}: ${problem}`),
  );
  if (all.some((body) => !requests.includes(body) && JSON.stringify(body).includes("<state_snapshot>")))
    problems.push("the client auto-compacted on resume");
  const callIds = history.flatMap((turn) => partsOf(turn, "functionCall")).map(({ id }) => String(id));
  return { problems, requests: requests.length, history, callIds, thinkingBlocks: 0 };
}

/** The client's clean-up stays on, as users have it. It keeps the session that is being resumed. */
export const gemini: Driver = ({ session, home, cwd }) => {
  const ids = session.bytes.toString().match(/(?<="sessionId": ?")[\w-]+/g) ?? [];
  const [id] = ids;
  if (!id || new Set(ids).size > 1) return { problem: "the session does not have exactly one id" };

  const config = join(home, ".gemini");
  const isDocument = session.path.endsWith(".json");
  const copy = join(
    config,
    `tmp/project/chats/session-2026-01-01T00-00-${id.slice(0, 8)}.json${isDocument ? "" : "l"}`,
  );
  return {
    files: {
      [copy]: session.bytes,
      [join(config, "projects.json")]: JSON.stringify({ projects: { [cwd]: "project" } }),
      [join(config, "settings.json")]: JSON.stringify(SETTINGS),
    },
    copy,
    leavesCopy: isDocument,
    args: ["--resume", id, "-p", "continue"],
    env: {
      GEMINI_API_KEY: MOCK_KEY,
      GOOGLE_GEMINI_BASE_URL: MOCK_URL,
      // One process, which a timeout can end, and no system keychain.
      GEMINI_CLI_NO_RELAUNCH: "1",
      GEMINI_FORCE_FILE_STORAGE: "true",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      NO_COLOR: "1",
    },
    inspect: ({ requests }) => inspectContents(requests),
  };
};
