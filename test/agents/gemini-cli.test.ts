import { hash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { ctxwin } from "../support/cli.js";
import { readJsonl, toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { Workdir } from "../support/workdir.js";
import { shapeOf } from "./context.js";
import {
  GEMINI_FILES,
  GEMINI_ID,
  header,
  listedCall,
  preamble,
  prompt,
  reply,
  response,
  resumeOf,
} from "./gemini-logs.js";

const NAME = "session-2026-03-10T09-00-3f9a61c2";
const CHATS = ".gemini/tmp/app/chats";
const OTHER_ID = "0be27d14-1111-4222-8333-444444444444";
const WHOLE = "user >c1 <c1 >c2+c3 <c2+c3 >c4 <c4 assistant user >c5 <c5 >c6 <c6 assistant";
const PRUNE = { prune: { keepLast: 1 } };
const fileWith = (content: string, name = "a.jsonl") => new Workdir({ [name]: content }).path(name);

/** A home with the project `app`, which the client's list names. */
function geminiHome(files: Record<string, string> = { [`${CHATS}/${NAME}.jsonl`]: GEMINI_FILES["log.jsonl"] }) {
  const dir = new Workdir({ "app/src/a": "", ...files });
  dir.write(".gemini/projects.json", JSON.stringify({ projects: { [dir.path("app")]: "app" } }));
  const json = (args: string, folder = "app", env: Record<string, string> = {}) =>
    JSON.parse(
      ctxwin([...args.split(" "), "--json"], { cwd: dir.path(folder), env: { HOME: dir.cwd, ...env } }).stdout,
    );
  const hashed = `.gemini/tmp/${hash("sha256", dir.path("app"))}/chats`;
  return { dir, json, hashed, fork: (folder?: string) => json("compact --latest --keep-last 1", folder).files[0] };
}

describe("sessions", () => {
  test.each(["log.jsonl", "document.json"] as const)("lists a %s under its own id and project", (file) => {
    const name = `${CHATS}/${NAME}.${file.split(".")[1]}`;
    const { dir, json } = geminiHome({ [name]: GEMINI_FILES[file] });
    const session = { agent: "gemini-cli", id: GEMINI_ID, path: dir.path(name), cwd: dir.path("app") };
    expect(json("sessions", "app/src").sessions).toMatchObject([
      { ...session, firstPrompt: "Why is the total a cent short?" },
    ]);
    expect(json("sessions", ".").sessions).toEqual([]);
    expect(json("sessions --all", ".").sessions).toMatchObject([session]);
    expect(json(`stats ${GEMINI_ID.slice(0, 8)}`, ".").files[0].path).toBe(session.path);
  });

  test("passes over subagents, blank sessions, and a document that goes on in a log", () => {
    const asked = prompt("ask", "Look around.");
    const { json } = geminiHome({
      [`${CHATS}/${NAME}.jsonl`]: GEMINI_FILES["older.jsonl"],
      [`${CHATS}/${NAME}.json`]: GEMINI_FILES["document.json"],
      [`${CHATS}/session-sub.jsonl`]: toJsonl([header(OTHER_ID, "subagent"), asked]),
      [`${CHATS}/session-old-sub.json`]: JSON.stringify(
        { messages: [asked], ...header(OTHER_ID, "subagent") },
        null,
        2,
      ),
      [`${CHATS}/${GEMINI_ID}/${OTHER_ID}.jsonl`]: toJsonl([header(OTHER_ID, "subagent"), asked]),
      [`${CHATS}/session-blank.jsonl`]: toJsonl([header(OTHER_ID), preamble, prompt("quit", "/quit")]),
    });
    expect(json("sessions").sessions.map(({ path }) => basename(path))).toEqual([`${NAME}.jsonl`]);
  });

  test("honours GEMINI_CLI_HOME", () => {
    const { dir, json } = geminiHome();
    const HOME = new Workdir().cwd;
    expect(json("sessions", "app", { HOME }).sessions).toEqual([]);
    expect(json("sessions", "app", { HOME, GEMINI_CLI_HOME: dir.cwd }).sessions).toHaveLength(1);
  });

  test("goes by a folder's marker, where the list is damaged or wrong", () => {
    const { dir, json } = geminiHome();
    dir.write(".gemini/tmp/app/.project_root", dir.path("app/src"));
    expect(json("sessions").sessions).toEqual([]);
    dir.write(".gemini/projects.json", "{");
    expect(json("sessions", "app/src").sessions).toHaveLength(1);
  });

  test("finds a folder that is named by a hash, whose sessions resume by id until a named one takes over", () => {
    const { dir, json, hashed, fork } = geminiHome({});
    dir.write(`${hashed}/${NAME}.json`, GEMINI_FILES["document.json"]);
    dir.write(".gemini/projects.json", "");
    expect(fork("app/src").resume).toMatch(/^cd \S+\/app && gemini --resume [0-9a-f-]{36}$/);

    dir.write(`${CHATS}/${NAME}.json`, GEMINI_FILES["document.json"]);
    dir.write(".gemini/tmp/app/.project_root", dir.path("app"));
    const [copied, stranded, ...others] = json("sessions").sessions;
    expect([copied.path, stranded.forkOf, others]).toEqual([dir.path(`${CHATS}/${NAME}.json`), GEMINI_ID, []]);
    expect(json(`compact ${stranded.id} --keep-last 0`).files[0].resume).toMatch(/^gemini --session-file /);
  });
});

describe.each(Object.keys(GEMINI_FILES))("a fork of %s", (file) => {
  const extension = file.split(".")[1];
  const original = GEMINI_FILES[file];

  test("is the client's newest session, under a name that its clean-up spares, and names its parent", () => {
    const { dir, json, fork } = geminiHome({ [`${CHATS}/${NAME}.${extension}`]: original });
    const started = new Date().toISOString();
    const { output, resume, warnings } = fork();
    const [{ id, forkOf, title }] = json("sessions").sessions;
    expect({ resume, warnings, forkOf }).toEqual({ resume: `gemini --resume ${id}`, warnings: [], forkOf: GEMINI_ID });
    expect(title).toBe(`Why is the total a cent short? (ctxwin ${id.slice(0, 8)})`);
    expect(basename(output)).toMatch(new RegExp(`^session-[\\dT-]{16}-${id.slice(0, 8)}\\.${extension}$`));
    expect(dir.files(CHATS).filter((name) => name.startsWith("session-"))).toHaveLength(2);
    const valuesOf = (key: string) =>
      readFileSync(output, "utf8").match(new RegExp(`(?<="${key}": ?")[^"]+`, "g")) ?? [];
    expect(new Set(valuesOf("sessionId"))).toEqual(new Set([id]));
    expect(String(valuesOf("lastUpdated").at(-1)) >= started).toBe(true);
    expect(dir.ok(["restore", output, "-o", "-"]).stdout).toBe(original);
  });

  test.each([
    [{ fold: true, ...PRUNE }],
    [{ window: { maxMessages: 7 } }],
    [{ prune: { keepLast: 1, mode: "remove" } }],
  ])("has its messages in the planned order after %j", async (policy) => {
    const fork = async (path: string) => shapeOf((await run("compact", path, { to: "fork", policy })).output);
    const shape = await fork(fileWith(original, file));
    expect(shape).toMatch(/^user .* >c6 <c6 assistant$/);
    expect(shape).not.toBe(WHOLE);
    expect(shape).toBe(await fork(fileWith(GEMINI_FILES["document.json"], "a.json")));
  });
});

test("a title that the client gave later gets the fork's mark", async () => {
  const path = fileWith(GEMINI_FILES["log.jsonl"] + toJsonl([{ $set: { summary: "Rounding" } }]));
  const { output } = await run("compact", path, { to: "fork", policy: PRUNE });
  expect(readJsonl(output).at(-1).$set.summary).toMatch(/^Rounding \(ctxwin [0-9a-f]{8}\)$/);
});

test("a copy under the same id gets a warning in the client's folder", () => {
  const { dir, json } = geminiHome();
  const warningsAt = (path: string) => json(`compact --latest --keep-last 1 -o ${dir.path(path)}`).files[0].warnings;
  expect(warningsAt(`${CHATS}/session-b.jsonl`)).toEqual([expect.stringContaining("clean up")]);
  expect(warningsAt("backup/chats/b.jsonl")).toEqual([]);
});

test("repair --latest gives a session with a torn header a new one", async () => {
  const { json } = geminiHome({
    [`${CHATS}/${NAME}.jsonl`]: GEMINI_FILES["log.jsonl"].replace(/,"projectHash".*/, ""),
  });
  const { output, resume } = json("repair --latest").files[0];
  const [{ sessionId, projectHash, lastUpdated }] = readJsonl(output);
  expect([resume, typeof projectHash]).toEqual([`gemini --resume ${sessionId}`, "string"]);
  expect(lastUpdated ?? readJsonl(output).at(-1).$set.lastUpdated).not.toBe(header().lastUpdated);
  expect(await shapeOf(output)).toBe(WHOLE);
});

test.each([[PRUNE], [{ fold: true, ...PRUNE }], [{ window: { maxMessages: 7 } }]])(
  "a fork made with %j is restored, although the client has since repeated it",
  async (policy) => {
    const { output } = await run("compact", fileWith(GEMINI_FILES["older.jsonl"]), { to: "fork", policy });
    appendFileSync(output, toJsonl([...resumeOf(readJsonl(output)), prompt("more", "Thanks."), reply("bye", "Bye.")]));
    await run("restore", output, { to: "in-place" });
    expect(await shapeOf(output)).toBe(`${WHOLE} user assistant`);
    expect(readFileSync(output, "utf8")).not.toContain("[ctxwin: ");
  },
);

describe.each([[PRUNE], [{ fold: true, ...PRUNE }], [{ window: { maxMessages: 7 } }]])("after %j", (policy) => {
  /** Restores a fork to which the client has added a checkpoint, made from the fork's messages. */
  async function restoredWith(file: string, checkpointOf: (messages: unknown[]) => unknown[]) {
    const { output } = await run("compact", fileWith(GEMINI_FILES[file]), { to: "fork", policy });
    const messages = new Map(readJsonl(output).flatMap((record) => (record.id ? [[record.id, record]] : [])));
    appendFileSync(
      output,
      toJsonl([{ $set: { messages: checkpointOf([...messages.values()]) } }, reply("bye", "Bye.")]),
    );
    await run("restore", output, { to: "in-place" });
    expect(readFileSync(output, "utf8")).not.toContain("[ctxwin: ");
    return shapeOf(output);
  }

  test.each(["log.jsonl", "older.jsonl"])("a checkpoint that repeats %s gets the whole history", async (file) => {
    expect(await restoredWith(file, (messages) => [...messages, prompt("more", "Thanks.")])).toBe(
      `${WHOLE} user assistant`,
    );
  });

  test("a checkpoint that starts with the client's own summary keeps it", async () => {
    const summarised = (messages) => [
      prompt("summary", "So far: rounding."),
      ...messages.slice(-3),
      prompt("more", "Thanks."),
    ];
    expect(await restoredWith("older.jsonl", summarised)).toBe("user >c5 <c5 >c6 <c6 assistant user assistant");
  });
});

describe("the log is played back as the client does", () => {
  const ask = prompt("ask", "Go.");
  const calling = (...toolCalls: unknown[]) => ({ ...reply("r", ""), toolCalls });
  const answers = (id: string, ...calls: string[]) => ({
    id,
    type: "user",
    content: calls.map((call) => response(call)),
  });
  const logOf = (...records: unknown[]) => fileWith(toJsonl([header(), ask, ...records]));
  const both = calling(listedCall("a"), listedCall("b"));

  test.each([
    ["what an order leaves out comes first", [reply("r", "Hi."), { $patch: { orderIds: ["ask"] } }], "assistant user"],
    [
      "a removed id comes back at the end",
      [reply("r", "Hi."), { $patch: { removeIds: ["ask"] } }, ask],
      "assistant user",
    ],
    ["a patch may be a single update", [reply("r", "Hi."), { $patch: { id: "ask", content: "/help" } }], "assistant"],
    ["results may take several messages", [both, answers("x", "a"), answers("y", "b")], "user >a+b <a <b"],
    ["a result that no message has comes from its call", [both, answers("x", "b")], "user >a+b <a <b"],
  ])("%s", async (_, records, shape) => {
    expect(await shapeOf(logOf(...records))).toBe(shape);
  });

  test.each([
    ["a string", "word ".repeat(900), expect.stringContaining("[ctxwin: ")],
    [
      "a response with files beside it",
      [response("a", "Read 1 file."), { text: "word ".repeat(900) }],
      [response("a", expect.stringContaining("[ctxwin: "))],
    ],
  ])("a result that is %s is counted, and keeps its form as a stub", async (_, result, stub) => {
    const path = logOf(calling(listedCall("a", result)), reply("end", "Done."));
    const { before, output } = await run("compact", path, { to: "fork", policy: { prune: { keepLast: 0 } } });
    expect(before.tokens).toBeGreaterThan(800);
    expect(readJsonl(output)[2].toolCalls[0].result).toEqual(stub);
  });
});
