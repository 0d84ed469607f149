// Runs in a project that has installed the package. It sends one very large result through each subpath export, as
// that export's host would, and prints the name of each export that replaced it with a pointer.
import { ctxwinMiddleware as aiSdk } from "ctxwin/ai-sdk";
import { ctxwinMiddleware as langchain } from "ctxwin/langchain";
import { ctxwinInputFilter } from "ctxwin/openai-agents";
import pi from "ctxwin/pi";
import opencode from "ctxwin/server";
import { AIMessage, HumanMessage, ToolMessage } from "langchain";

const log = "one more unit compiled and linked\n".repeat(6000);
const text = (words) => [{ type: "text", text: words }];
const call = { toolCallId: "c1", toolName: "bash" };

const uses = {
  "ctxwin/ai-sdk"() {
    const prompt = [
      { role: "user", content: text("Build.") },
      { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }] },
      { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: log } }] },
    ];
    return aiSdk().transformParams({ params: { prompt }, model: {} });
  },
  "ctxwin/langchain"() {
    const messages = [
      new HumanMessage("Build."),
      new AIMessage({ content: "", tool_calls: [{ id: "c1", name: "bash", args: {} }] }),
      new ToolMessage({ tool_call_id: "c1", content: log }),
    ];
    return langchain().wrapModelCall({ messages }, (request) => request);
  },
  "ctxwin/openai-agents"() {
    const input = [
      { role: "user", content: "Build." },
      { type: "function_call", callId: "c1", name: "bash", arguments: "{}" },
      { type: "function_call_result", callId: "c1", name: "bash", output: { type: "text", text: log } },
    ];
    return ctxwinInputFilter()({ modelData: { input }, agent: {} });
  },
  "ctxwin/pi"() {
    const messages = [
      { role: "user", content: text("Build."), timestamp: 1 },
      { role: "assistant", content: [{ type: "toolCall", id: "c1", name: "bash", arguments: {} }], timestamp: 2 },
      { role: "toolResult", ...call, content: text(log), timestamp: 3 },
    ];
    const context = { cwd: process.cwd(), sessionManager: { getSessionId: () => "s1" } };
    return new Promise((resolve) => pi({ on: (_, handler) => resolve(handler({ messages }, context)) }));
  },
  async "ctxwin/server"() {
    const state = { status: "completed", input: {}, output: log };
    const messages = [
      { info: { id: "m1", sessionID: "s1", role: "user" }, parts: text("Build.") },
      {
        info: { id: "m2", sessionID: "s1", role: "assistant" },
        parts: [{ type: "tool", callID: "c1", tool: "bash", state }],
      },
    ];
    const hooks = await opencode.server({ directory: process.cwd(), client: { tui: { showToast: async () => {} } } });
    await hooks["experimental.chat.messages.transform"]({}, { messages });
    return messages;
  },
};

for (const [name, use] of Object.entries(uses)) {
  const sent = JSON.stringify(await use());
  if (sent.includes("[ctxwin:") && sent.length < log.length / 10) console.log(name);
}
