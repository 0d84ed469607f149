import { type AgentInputItem, type CallModelInputFilter, getDefaultModel, type Tool, tool } from "@openai/agents";
import { asObject, asString } from "../json/value.js";
import { integration, type MiddlewareOptions } from "./integration.js";

export type { MiddlewareOptions };

export type CtxwinInputFilter = CallModelInputFilter & {
  /** The read-back tool. A filter cannot add a tool, so add these to the agent's own. */
  tools: Tool[];
};

/** An agent's `model` is a name, empty for the default, or an object. */
function nameOf(model: unknown): string | undefined {
  if (typeof model === "string") return model || getDefaultModel();
  return asString(asObject(model)._model ?? asObject(model).model);
}

/** With `previousResponseId` or `conversationId`, a request holds only what is new, and so opens on a result. */
const isHeldByServer = ([first]: AgentInputItem[]): boolean => /_(?:result|output)$/.test(first?.type ?? "");

/** A `callModelInputFilter` that compacts each request. One can serve many agents and conversations at once. */
export function ctxwinInputFilter(options: MiddlewareOptions = {}): CtxwinInputFilter {
  const { compact, readers } = integration("openai-responses", options);
  const filter: CallModelInputFilter = async ({ modelData, agent }) => {
    const { instructions, input } = modelData;
    if (isHeldByServer(input)) return modelData;
    // The instructions are sent apart from the input, but they count toward a budget.
    const system: AgentInputItem[] = instructions ? [{ role: "system", content: instructions }] : [];
    const items = await compact([...system, ...input], nameOf(agent.model));
    return { ...modelData, input: items.slice(system.length) };
  };
  const tools = readers.map(({ name, description, inputSchema, execute }) =>
    // A strict schema cannot have optional fields.
    tool({ name, description, parameters: { ...inputSchema, additionalProperties: true }, strict: false, execute }),
  );
  return Object.assign(filter, { tools });
}
