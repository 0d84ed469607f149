import { hash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { compact } from "../../src/index.js";
import opencode from "../../src/plugins/opencode.js";
import pi from "../../src/plugins/pi.js";
import { Workdir } from "../support/workdir.js";
import { output } from "./claude-code-client.js";

const CONFIG = "ctxwin.config.yaml";
const BUDGET = "budget: 9k\ntokenizer: estimate";
const text = (words) => ({ type: "text", text: words });

/** How each client writes its messages, and how it starts the plugin and runs it before a request. */
const CLIENTS = {
  pi: {
    prompt: () => ({ role: "user", content: [text("Build it.")], timestamp: 0 }),
    step: (n, signature, model) => [
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "Next.", thinkingSignature: signature },
          { type: "toolCall", id: `call_${n}`, name: "bash", arguments: { command: `make ${n}` } },
        ],
        api: "anthropic-messages",
        model,
        stopReason: "toolUse",
        timestamp: 2 * n,
      },
      {
        role: "toolResult",
        toolCallId: `call_${n}`,
        toolName: "bash",
        content: [text(output(`step ${n}`))],
        timestamp: 2 * n + 1,
      },
    ],
    blocks: (messages) => messages.flatMap(({ content }) => content),
    signatureOf: (block) => block.thinkingSignature,
    async start(cwd, model, tell, hasUI = true) {
      let handler = vi.fn();
      pi({ on: (_, given) => (handler = given) });
      const ui = { notify: (message, level) => tell(level, message) };
      const context = { cwd, hasUI, ui, model: { id: model }, sessionManager: { getSessionId: () => "session" } };
      return async (messages) => (await handler({ messages }, context)).messages;
    },
  },
  opencode: {
    prompt: (modelID) => ({
      info: { id: "msg_0", sessionID: "ses_1", role: "user", model: { modelID } },
      parts: [text("Build it.")],
    }),
    step: (n, signature, modelID) => [
      {
        info: { id: `msg_${n}`, sessionID: "ses_1", role: "assistant", modelID },
        parts: [
          { type: "reasoning", text: "Next.", metadata: { anthropic: { signature } } },
          {
            type: "tool",
            callID: `call_${n}`,
            tool: "bash",
            state: { status: "completed", input: { command: `make ${n}` }, output: output(`step ${n}`) },
          },
        ],
      },
    ],
    blocks: (messages) => messages.flatMap(({ parts }) => parts),
    signatureOf: (part) => part.metadata?.anthropic.signature,
    async start(directory, _, tell) {
      const showToast = async ({ body }) => tell(body.variant, body.message);
      const hooks = await opencode.server({ directory, client: { tui: { showToast } } });
      return async (messages) => {
        await hooks["experimental.chat.messages.transform"]({}, { messages });
        return messages;
      };
    },
  },
};

/** An agent whose model signs its thinking with all that came before. Each request is checked for stale thinking. */
async function agentOn(client, { model = "claude-opus-5-6", binds = true } = {}) {
  const sign = (blocks) => hash("sha256", JSON.stringify(blocks.filter((block) => !client.signatureOf(block))));
  const agent = {
    dir: new Workdir(),
    history: [client.prompt(model)],
    warnings: [],
    steps: 0,
    send: async (messages) => messages,
    async startPlugin() {
      const tell = (level, message) => level === "warning" && agent.warnings.push(message);
      agent.send = await client.start(agent.dir.cwd, model, tell);
    },
    /** Gives the last request. */
    async run(steps) {
      let blocks = [];
      for (let left = steps; left > 0; left--) {
        blocks = client.blocks(await agent.send(structuredClone(agent.history)));
        for (const [at, block] of blocks.entries())
          if (binds && client.signatureOf(block)) expect(client.signatureOf(block)).toBe(sign(blocks.slice(0, at)));
        agent.history.push(...client.step(++agent.steps, sign(blocks), model));
      }
      const json = JSON.stringify(blocks);
      const spills = Array.from(json.matchAll(/moved to (\S+?\.txt)/g), (match) => match[1]);
      return { json, spills, thinking: blocks.filter(client.signatureOf).length };
    },
  };
  return agent;
}

afterEach(() => vi.restoreAllMocks());

describe.each(Object.entries(CLIENTS))("%s", (_, client) => {
  async function started(config, options) {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const agent = await agentOn(client, options);
    if (config) agent.dir.write(CONFIG, config);
    await agent.startPlugin();
    return agent;
  }

  test("without a config, a short run is left alone and a long one is cut into a store that git ignores", async () => {
    const agent = await started();
    expect([(await agent.run(5)).thinking, agent.dir.list()]).toEqual([4, []]);
    const { spills, json } = await agent.run(40);
    expect(readFileSync(spills[0], "utf8")).toContain(output("step 1"));
    expect(spills[0]).toContain(agent.dir.path(".ctxwin/"));
    expect(agent.dir.read(".ctxwin/.gitignore")).toMatch(/^\*$/m);
    expect([json.includes("Build it."), agent.warnings]).toEqual([true, []]);
  });

  test("it follows the config, apart from the keys about files and stale thinking", async () => {
    const agent = await started(
      `${BUDGET}\nspillDir: out\nreasoning: keep\nprovider: deepseek\nmaxWarnings: 0\noverrides: []`,
    );
    const { spills, json } = await agent.run(12);
    expect(spills[0]).toContain(agent.dir.path("out/"));
    expect(json.length / 4).toBeLessThan(10_000);
  });

  test("after an error the requests go out uncut, the user is told once, and a fix counts at once", async () => {
    const agent = await started(BUDGET);
    await agent.run(10);
    agent.dir.write(CONFIG, "budget: [");
    expect(await agent.run(3)).toMatchObject({ spills: [], thinking: 2 });
    agent.dir.write(CONFIG, BUDGET);
    expect((await agent.run(3)).spills).not.toEqual([]);
    expect(agent.warnings).toEqual([expect.stringMatching(/uncut: .*ctxwin\.config\.yaml is not valid YAML/)]);
  });

  test.each([
    ["a budget that cannot be met", { [CONFIG]: "budget: 2\ntokenizer: estimate" }],
    ["a store that cannot be written", { [CONFIG]: BUDGET, ".ctxwin": "" }],
  ])("%s is told once", async (_, files) => {
    const agent = await started();
    for (const [name, content] of Object.entries(files)) agent.dir.write(name, content);
    expect((await agent.run(9)).spills).toEqual([]);
    expect(agent.warnings).toHaveLength(1);
  });

  test("no stale thinking is sent in a session that began without the plugin", async () => {
    const agent = await agentOn(client);
    await agent.run(9);
    agent.dir.write(CONFIG, "budget: 15k\ntokenizer: estimate");
    await agent.startPlugin();
    expect((await agent.run(1)).spills).not.toEqual([]);
    expect((await agent.run(1)).thinking).toBe(1);
  });

  test("a model that does not bind its thinking keeps it, also after an error", async () => {
    const agent = await started("prune: { keepLast: 2 }", { model: "claude-sonnet-4-5", binds: false });
    expect(await agent.run(30)).toMatchObject({ thinking: 29, spills: expect.arrayContaining([expect.any(String)]) });
    agent.dir.write(CONFIG, "budget: [");
    expect((await agent.run(1)).thinking).toBe(30);
  });

  test("a store that was deleted is written again", async () => {
    const agent = await started(BUDGET);
    await agent.run(10);
    rmSync(agent.dir.path(".ctxwin"), { recursive: true });
    expect(readFileSync((await agent.run(1)).spills[0], "utf8")).toContain(output("step 1"));
  });
});

test("without its screen, pi prints the warning", async () => {
  const printed = vi.spyOn(console, "error").mockImplementation(() => {});
  const send = await CLIENTS.pi.start(new Workdir({ [CONFIG]: "budget: [" }).cwd, "mock", vi.fn(), false);
  await send([CLIENTS.pi.prompt()]);
  expect(printed.mock.calls).toEqual([[expect.stringContaining("uncut")]]);
});

test("the library knows bare pi messages without being told", async () => {
  const history = [CLIENTS.pi.prompt(), ...[1, 2, 3].flatMap((n) => CLIENTS.pi.step(n, "c2ln", "claude-opus-5-6"))];
  const { messages, report } = await compact(history, { prune: { keepLast: 1 }, backend: null });
  expect([report.format, messages[2].content]).toEqual(["pi-messages", [text("[ctxwin: 150 lines discarded]")]]);
});
