import { jsonSchema, type LanguageModelMiddleware, type ToolSet, tool } from "ai";
import { integration, type MiddlewareOptions } from "./integration.js";

export type { MiddlewareOptions };

export type CtxwinMiddleware = LanguageModelMiddleware & {
  /** The read-back tool. Middleware cannot run a tool, so add these to the call's own. */
  tools: ToolSet;
};

/** Wraps a note's string in a text part. Below the middleware, only a system message may have a plain string. */
function withParts<Message extends { role: string; content: unknown }>(message: Message): Message {
  const { role, content } = message;
  if (role === "system" || typeof content !== "string") return message;
  return { ...message, content: [{ type: "text", text: content }] };
}

/** Middleware for `wrapLanguageModel` that compacts each request. One can serve many models and conversations at once. */
export function ctxwinMiddleware(options: MiddlewareOptions = {}): CtxwinMiddleware {
  const { compact, readers } = integration("ai-sdk", options);
  const tools = readers.map(({ name, description, inputSchema, execute }) => [
    name,
    tool({ description, inputSchema: jsonSchema(inputSchema), execute }),
  ]);
  return {
    specificationVersion: "v3",
    async transformParams({ params, model }) {
      return { ...params, prompt: (await compact(params.prompt, model.modelId)).map(withParts) };
    },
    tools: Object.fromEntries(tools),
  };
}
