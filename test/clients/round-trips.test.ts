import { dirname } from "node:path";
import { expect, test } from "vitest";
import { GEMINI_FILES } from "../agents/gemini-logs.js";
import { OPENCODE_ID, opencodeExport } from "../agents/opencode-exports.js";
import { Workdir } from "../support/workdir.js";
import { gemini } from "./gemini.js";
import { clientHome } from "./home.js";
import { opencode } from "./opencode.js";

// The steps of docs/gemini-cli.md and docs/opencode.md, with the commands that ctxwin's report ends with.

const STUB = "[ctxwin: ";
const CALLS = ["c1", "c2", "c3", "c4", "c5", "c6"];
const fileWith = (name: string, content: string) => new Workdir({ [name]: content }).path(name);
const lastLineOf = (command: string) => `$(ctxwin ${command} | tail -n 1)`;

test("Gemini CLI's clean-up takes a month-old session, and keeps its fork and the undo record", async () => {
  const { dir, sh, copy } = await clientHome("gemini", gemini, fileWith("a.jsonl", GEMINI_FILES["older.jsonl"]));
  const first = await sh(
    `mkdir src; cd src; eval "${lastLineOf("compact --latest --keep-last 1 --fold")} -p first-prompt"`,
  );
  expect(first).toMatchObject({ problems: [], sent: expect.stringContaining(STUB) });
  expect(dir.files(dirname(copy)).filter((name) => name.startsWith("session-"))).toHaveLength(1);
  expect(dir.files()).not.toContain(copy);
  expect((await sh("gemini --list-sessions")).output).toMatch(/a cent short\? \(ctxwin [0-9a-f]{8}\)/);

  const second = await sh("ctxwin restore --latest --in-place; gemini --resume latest -p second-prompt");
  expect(second).toMatchObject({ problems: [], callIds: CALLS, sent: expect.stringContaining("first-prompt") });
  expect(second.sent).not.toContain(STUB);
});

test("Gemini CLI takes a fork that lies outside its folders", async () => {
  const path = fileWith("a.json", GEMINI_FILES["document.json"]);
  const { sh } = await clientHome("gemini", gemini, path);
  const resumed = await sh(`eval "${lastLineOf(`compact ${path} --fork --keep-last 1`)} -p go"`);
  expect(resumed).toMatchObject({ problems: [], callIds: CALLS, sent: expect.stringContaining(STUB) });
});

test("OpenCode imports a fork of its own export, continues it, and keeps the original", async () => {
  const { sh, copy } = await clientHome("opencode", opencode, fileWith("a.json", JSON.stringify(opencodeExport())));
  await sh(`opencode import ~/${copy}; opencode export ${OPENCODE_ID} > ~/session.json`);
  const fork = await sh(
    `eval "${lastLineOf("compact ~/session.json --fork --keep-last 1")}"; opencode run --continue go`,
  );
  expect(fork).toMatchObject({ problems: [], callIds: CALLS, sent: expect.stringContaining(STUB) });
  await sh(`opencode export ${OPENCODE_ID} > ~/again.json; cmp ~/session.json ~/again.json`);
});

test("OpenCode leaves out of a fork what was taken back in the original", async () => {
  const { info, messages } = opencodeExport();
  const path = fileWith(
    "a.json",
    JSON.stringify({ info: { ...info, revert: { messageID: messages[5].info.id } }, messages }),
  );
  const { sh } = await clientHome("opencode", opencode, path);
  const fork = await sh(`eval "${lastLineOf(`compact ${path} --fork --keep-last 1`)}"; opencode run --continue go`);
  expect(fork).toMatchObject({ problems: [], callIds: CALLS.slice(0, 4) });
});
