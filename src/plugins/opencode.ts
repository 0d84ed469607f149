import { isMainThread } from "node:worker_threads";
import { opencode } from "../agents/opencode/format.js";
import { RequestCutter, type RequestInfo } from "./request-cutter.js";

// The parts of OpenCode's API for plugins that are used here. Its own types would bring its whole SDK with them.

interface Message {
  info: { id: string; sessionID: string; model?: { modelID: string } };
  parts: unknown[];
}

interface PluginInput {
  directory: string;
  client: {
    tui: { showToast(toast: { body: { message: string; variant: string; duration: number } }): Promise<unknown> };
  };
}

interface Hooks {
  "experimental.chat.messages.transform"(input: unknown, output: { messages: Message[] }): Promise<void>;
}

const TOAST_MS = { info: 4000, warning: 20_000 };

async function server({ directory, client }: PluginInput): Promise<Hooks> {
  const cutter = new RequestCutter<Message>({ format: opencode, idOf: ({ info }) => info.id });
  const tell: RequestInfo["tell"] = (level, message) => {
    client.tui.showToast({ body: { message, variant: level, duration: TOAST_MS[level] } }).catch(() => {});
    // `opencode run` shows no toast. The interactive client runs plugins in a worker, where printing spoils its screen.
    if (level === "warning" && isMainThread) console.error(message);
  };
  return {
    async "experimental.chat.messages.transform"(_, { messages }) {
      const newest = messages.findLast(({ info }) => info.model)?.info ?? messages.at(-1)?.info;
      if (!newest) return;
      const request = { project: directory, sessionId: newest.sessionID, model: newest.model?.modelID, tell };
      // The client goes on with this very array.
      messages.splice(0, messages.length, ...(await cutter.cut(messages, request)));
    },
  };
}

/** The plugin that OpenCode loads from the package. */
export default { id: "ctxwin", server };
