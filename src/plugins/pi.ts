import { piMessages } from "../agents/pi/messages.js";
import { RequestCutter } from "./request-cutter.js";

// The parts of pi's API for extensions that are used here. Its own types would bring the whole client with them.

interface Message {
  role: string;
  timestamp?: number;
}

interface Context {
  cwd: string;
  hasUI: boolean;
  model: { id: string } | undefined;
  sessionManager: { getSessionId(): string };
  ui: { notify(text: string, level: "info" | "warning"): void };
}

interface Pi {
  on(
    event: "context",
    handler: (event: { messages: Message[] }, context: Context) => Promise<{ messages: Message[] }>,
  ): void;
}

/** The extension that pi loads from the package. */
export default function ctxwin(pi: Pi): void {
  const cutter = new RequestCutter<Message>({ format: piMessages, idOf: ({ timestamp }) => timestamp });
  pi.on("context", async ({ messages }, context) => ({
    messages: await cutter.cut(messages, {
      project: context.cwd,
      sessionId: context.sessionManager.getSessionId(),
      model: context.model?.id,
      tell(level, text) {
        if (context.hasUI) context.ui.notify(text, level);
        else if (level === "warning") console.error(text);
      },
    }),
  }));
}
