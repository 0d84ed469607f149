import { cut } from "../../src/plugins/claude-code/cut.js";
import { register } from "../../src/plugins/claude-code/mod.js";
import { Workdir } from "../support/workdir.js";

// A stand-in for Claude Code, which shows a mod what the real client does.

export const output = (name, lines = 150) =>
  Array.from({ length: lines }, (_, at) => `${name} unit ${at} compiled and linked without a warning`).join("\n");

export const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;

export class Session {
  dir = new Workdir();
  rows = [];
  /** The conversation in the API's form. */
  sent = [];

  #row(role, fields) {
    this.rows.push({ role, text: "", toolUses: [], ...fields, handle: `handle ${this.rows.length}` });
    return this;
  }

  say(role, text) {
    this.sent.push({ role, content: [{ type: "text", text }] });
    return this.#row(role, { text });
  }

  /** A call's `content` is its result as the model is sent it, and `beside` is what follows the results. */
  step(calls, beside = []) {
    const full = calls.map(
      ({ id, tool = "Bash", input = { command: `make ${id}` }, text = output(id), content = text }) => ({
        id,
        tool,
        input,
        text,
        content,
      }),
    );
    this.#row("assistant", {});
    for (const { id, tool, input, text } of full)
      this.#row("assistant", { toolUses: [{ tool_use_id: id, tool, input, text }] });
    for (const { id, text } of full)
      this.#row("user", { toolResults: [{ tool_use_id: id, text, isError: false, result: { stdout: text } }] });
    const results = full.map(({ id, content }) => ({ type: "tool_result", tool_use_id: id, content }));
    this.sent.push(
      { role: "assistant", content: full.map(({ id, tool, input }) => ({ type: "tool_use", id, name: tool, input })) },
      { role: "user", content: [...results, ...beside] },
    );
    return this;
  }

  steps(count, lines = 150) {
    for (let left = count; left > 0; left--) {
      const id = `call_${this.rows.length}`;
      this.step([{ id, text: output(id, lines) }]);
    }
    return this;
  }

  /** Runs the mod's hook. `messages` is undefined where it asked for the client's summary. */
  async compact({ version = "2.1.358", model = "claude-opus-5-6", limit = 167_000, run = runCut, ...event } = {}) {
    const lines = [];
    const tokens = Math.round(JSON.stringify(this.sent).length / 4);
    const breakdown = { categories: [{ id: "messages", tokens }], totalTokens: 17_000 + tokens, maxTokens: limit };
    const client = {
      plugin: { root: "/plugin" },
      ui: { log: (line) => lines.push(line) },
      clock: { after: (_, then) => then() },
      process: { run },
      session: {
        id: async () => "session",
        root: async () => this.dir.cwd,
        model: async () => model,
        surfaces: async () => ["terminal"],
        version: async () => ({ version }),
        messages: async () => this.sent,
        usage: async () => ({ context: { breakdown } }),
      },
    };
    let [hook, summaries] = [undefined, 0];
    register((_, given) => {
      hook = given;
    });
    const result = await hook(client, { trigger: "manual", messages: this.rows, ...event }, async () => {
      summaries++;
      return {};
    });
    return { ...result, lines, summaries };
  }
}

async function runCut(_, { stdin }) {
  return { exitCode: 0, stdout: JSON.stringify(await cut(JSON.parse(stdin))), stderr: "" };
}
