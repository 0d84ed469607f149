import { basename, join } from "node:path";
import { isUuid, type Json, object, parseRecords } from "./json.js";
import { MOCK_KEY, MOCK_URL } from "./mock.js";
import { inspectResponses, isOutput } from "./responses.js";
import type { Driver, Setup } from "./types.js";

const COMPLAINT = /^Error|\bERROR\b|failed to (parse|project)|skipping (missing|unknown|rejected|malformed)/;

const config = (model: unknown) => `${model ? `model = ${JSON.stringify(model)}` : ""}
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "read-only"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
[analytics]
enabled = false
[features]
plugins = false
apps = false
shell_snapshot = false
daemon_auto_start = false
[model_providers.mock]
name = "mock"
base_url = "${MOCK_URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;

function threadId(bytes: Buffer): string | undefined {
  const [first] = parseRecords(bytes);
  const { id } = object(first?.payload);
  return first?.type === "session_meta" && isUuid(id) ? id : undefined;
}

// A thread resumes only with the provider it names, so the copy names the mock. Padding keeps the
// byte offsets that forks rely on, and latin1 leaves every other byte as it is.
function withMockProvider(bytes: Buffer): Buffer {
  const rename = (_: string, key: string, name: string) => key + '"mock"'.padEnd(name.length);
  const text = bytes.toString("latin1").replace(/("model_provider(?:_id)?": ?)("[^"]*")/g, rename);
  return Buffer.from(text, "latin1");
}

// Codex needs canonical file names. A later segment of the same thread gets a "_<uuid>" suffix.
function rolloutName({ path, bytes }: Setup["session"], earlier: Setup["parents"]): string {
  const id = threadId(bytes);
  const serial = (width: number) => String(earlier.length).padStart(width, "0");
  const isSegment = earlier.some((parent) => threadId(parent.bytes) === id);
  const suffix =
    basename(path).match(/_[0-9a-f-]{36}(?=\.jsonl$)/)?.[0] ??
    (isSegment ? `_ffffffff-ffff-7fff-8fff-${serial(12)}` : "");
  return `rollout-2026-01-01T00-00-${serial(2)}-${id}${suffix}.jsonl`;
}

// Codex repairs much of a damaged history and still exits 0, so its log and its repairs count too.
function repairs(log: string, history: Json[], records: Json[]): string[] {
  const complaints = log
    .split("\n")
    .filter((line) => COMPLAINT.test(line))
    .map((line) => line.replace(/^\S+Z\s+/, "").slice(0, 400));
  const aborted = (items: Json[]) =>
    items.filter((item) => isOutput(item) && item.output === "aborted").map((item) => item.call_id);
  const onDisk = aborted(records.map((record) => object(record.payload)));
  const invented = aborted(history).filter((id) => !onDisk.includes(id));
  return [...new Set(complaints), ...invented.map((id) => `the client invented an output for ${id}`)];
}

export const codex: Driver = ({ session, parents, home }) => {
  const id = threadId(session.bytes);
  if (!id) return { problem: "the first line is not a session_meta record with a UUID id" };

  const records = parseRecords(session.bytes);
  const { model } = object(records.filter((record) => record.type === "turn_context").at(-1)?.payload);
  const codexHome = join(home, ".codex");
  const day = join(codexHome, "sessions/2026/01/01");
  const rollouts = [...parents, session].map(
    (file, i) => [join(day, rolloutName(file, parents.slice(0, i))), withMockProvider(file.bytes)] as const,
  );
  return {
    files: { ...Object.fromEntries(rollouts), [join(codexHome, "config.toml")]: config(model) },
    copy: join(day, rolloutName(session, parents)),
    args: ["exec", "--skip-git-repo-check", "resume", id, "continue"],
    env: { CODEX_HOME: codexHome, MOCK_KEY, RUST_LOG: "warn" },
    inspect({ requests, output }) {
      const inspection = inspectResponses(requests);
      inspection.problems.push(...repairs(output, inspection.history, records));
      if (requests.length > 1) {
        inspection.problems.push("the client auto-compacted on resume (stale token_count?)");
      }
      return inspection;
    },
  };
};
