import { type AgentMiddleware, createMiddleware, tool } from "langchain";
import { asObject, asString } from "../json/value.js";
import { integration, type MiddlewareOptions } from "./integration.js";

export type { MiddlewareOptions };

/**
 * A LangChain model's name, which has no common field. `withConfig` wraps the model in `bound`, and `initChatModel`
 * keeps the name in `_defaultConfig`.
 */
function nameOf(model: unknown): string | undefined {
  const { model: name, modelName, bound, _defaultConfig } = asObject(model);
  const inner = bound ?? _defaultConfig;
  return asString(name) ?? asString(modelName) ?? (inner ? nameOf(inner) : undefined);
}

/**
 * Middleware for `createAgent` that compacts each request and adds the read-back tool. The agent's state keeps every
 * message whole. One can serve many conversations at once.
 */
export function ctxwinMiddleware(options: MiddlewareOptions = {}): AgentMiddleware {
  const { compact, readers } = integration("langchain", options);
  return createMiddleware({
    name: "ctxwin",
    tools: readers.map(({ name, description, inputSchema: schema, execute }) =>
      tool(execute, { name, description, schema }),
    ),
    async wrapModelCall(request, handler) {
      // The agent adds the system prompt later, but it counts toward a budget.
      const system = request.systemMessage?.text ? [request.systemMessage] : [];
      const messages = await compact([...system, ...request.messages], nameOf(request.model));
      return handler({ ...request, messages: messages.slice(system.length) });
    },
  });
}
