import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { run } from "../support/run.js";
import { Workdir } from "../support/workdir.js";
import { shapeOf } from "./context.js";
import { opencodeExport } from "./opencode-exports.js";

const PRUNE = { prune: { keepLast: 1 } };
const fileOf = (data: unknown) => new Workdir({ "a.json": JSON.stringify(data, null, 2) }).path("a.json");
const load = (path: string) => JSON.parse(readFileSync(path, "utf8"));
const idsOf = ({ info, messages }) =>
  [info, ...messages.flatMap(({ info, parts }) => [info, ...parts])].map(({ id }) => id);

test.each([[PRUNE], [{ fold: true, ...PRUNE }], [{ window: { maxMessages: 7 } }]])(
  "a fork made with %j, and a fork of that, have ids of their own that sort as the file does",
  async (policy) => {
    const original = fileOf(opencodeExport());
    const first = (await run("compact", original, { to: "fork", policy })).output;
    const second = (await run("compact", first, { to: "fork", policy: { prune: { keepLast: 0 } } })).output;
    const ids = [original, first, second].flatMap((path) => idsOf(load(path)));
    expect(new Set(ids).size).toBe(ids.length);
    for (const { info: session, messages } of [first, second].map(load)) {
      expect(session.id).toMatch(/^ses_[0-9a-f]{12}\w{14}$/);
      expect(session.title).toBe(`A cent short (ctxwin ${session.id.slice(16, 24)})`);
      const keys = messages.map(({ info }) => `${info.time.created} ${info.id}`);
      expect(keys).toEqual(keys.toSorted());
      for (const { info, parts } of messages) {
        expect(info.sessionID).toBe(session.id);
        expect(parts).toMatchObject(parts.map(() => ({ messageID: info.id, sessionID: session.id })));
        expect(parts.map(({ id }) => id)).toEqual(parts.map(({ id }) => id).sort());
      }
    }
    await run("restore", first, { to: `${first}.back` });
    expect(readFileSync(`${first}.back`)).toEqual(readFileSync(original));
  },
);

test("the report ends with the import, which runs in the session's project", () => {
  const dir = new Workdir({ "my app/a": "", "gone.json": JSON.stringify(opencodeExport()) });
  dir.write("a.json", JSON.stringify(opencodeExport(dir.path("my app"))));
  const lastLine = (name: string) => dir.ok(`compact ${name} --fork --keep-last 1`).stdout.trimEnd().split("\n").at(-1);
  expect(lastLine("a.json")).toMatch(/^cd '.*\/my app' && opencode import \/\S+\/ses_\w{26}\.json$/);
  expect(lastLine("gone.json")).toMatch(/^opencode import /);
});

test("an output that keeps the ids gets a warning, in place too", async () => {
  const path = fileOf(opencodeExport());
  for (const to of [`${path}.out`, "in-place"])
    expect((await run("compact", path, { to, policy: PRUNE })).warnings).toEqual([
      expect.stringContaining("Use --fork"),
    ]);
});

test("messages that were taken back do not count, and stay taken back in a fork", async () => {
  const { info, messages } = opencodeExport();
  const path = fileOf({ info: { ...info, revert: { messageID: messages[5].info.id } }, messages });
  expect(await shapeOf(path)).toBe("user >c1 <c1 >c2+c3 <c2+c3 >c4 <c4 assistant");
  const fork = load((await run("compact", path, { to: "fork", policy: PRUNE })).output);
  expect(fork.info.revert.messageID).toBe(fork.messages[5].info.id);
});
