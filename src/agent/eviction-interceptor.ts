import { asObject, asString, valueAt } from "../json/value.js";
import { evict } from "../passes/evict.js";
import { runPasses } from "../passes/plan.js";
import type { PolicyOptions } from "../policy/options.js";
import { type Policy, resolvePolicy } from "../policy/policy.js";
import { checkOptions } from "../policy/schema.js";
import { FILESYSTEM_TOOLS } from "../policy/tools.js";
import { partsOf } from "../transcript/outline.js";
import { type Backend, DEFAULT_PREFIX } from "./backends.js";
import { storeAndApply } from "./compact.js";
import { MessageList } from "./message-list.js";

export interface ToolResult<Content> {
  toolName: string;
  toolCallId?: string;
  content: Content;
  /** The call's arguments. A call that names a spill file is reading it back, and is left alone. */
  input?: unknown;
}

export class LargeResultEvictionInterceptorBuilder {
  readonly #evict: NonNullable<PolicyOptions["evict"]> & { excludeTools: string[] } = { excludeTools: [] };
  #backend: Backend | null = null;

  /** Results longer than 4 × `tokens` characters are evicted. The default is 20,000; null turns it off. */
  toolTokenLimitBeforeEvict(tokens: number | null): this {
    this.#evict.tokenLimit = tokens;
    return this;
  }

  excludeTools(names: Iterable<string>): this {
    this.#evict.excludeTools.push(...names);
    return this;
  }

  excludeTool(name: string): this {
    return this.excludeTools([name]);
  }

  excludeFilesystemTools(): this {
    this.#evict.excludeFilesystemTools = true;
    return this;
  }

  backend(backend: Backend | null): this {
    this.#backend = backend;
    return this;
  }

  build(): LargeResultEvictionInterceptor {
    return new LargeResultEvictionInterceptor(resolvePolicy(checkOptions({ evict: this.#evict })), this.#backend);
  }
}

/** Swaps an oversized tool result for a pointer before it enters the conversation. */
export class LargeResultEvictionInterceptor {
  readonly #policy: Policy;
  readonly #backend: Backend | null;
  /** The tool whose result each spill holds. */
  readonly #origins = new Map<string, string>();

  static builder(): LargeResultEvictionInterceptorBuilder {
    return new LargeResultEvictionInterceptorBuilder();
  }

  /** @internal */
  constructor(policy: Policy, backend: Backend | null) {
    this.#policy = policy;
    this.#backend = backend;
  }

  /** The content itself, or a pointer to where it was stored. */
  async intercept<Content>({
    toolName,
    toolCallId: id = "",
    content,
    input,
  }: ToolResult<Content>): Promise<Content | string> {
    const exchange = [
      { role: "assistant", toolCalls: [{ id, name: toolName, arguments: input }] },
      { role: "tool", toolResults: [{ toolCallId: id, content }] },
    ];
    const list = new MessageList(exchange, this.#policy, { format: "generic", names: true });
    const prefix = this.#backend?.prefix ?? DEFAULT_PREFIX;
    const plan = runPasses([evict], list.passContext(this.#backend ? prefix : null));
    const spill = partsOf(plan.outline.messages, "result")[0]?.files[0] ?? "";
    // Without the call's arguments, a file tool that returns another tool's spill is the sign of reading back.
    const readBack = FILESYSTEM_TOOLS.includes(toolName) && (this.#origins.get(spill) ?? toolName) !== toolName;
    if (plan.edits.length === 0 || readBack) return content;
    const { messages } = await storeAndApply(list, plan, this.#backend, prefix);
    if (this.#backend) this.#origins.set(spill, toolName);
    return valueAt(messages, [1, "toolResults", 0, "content"]) as string;
  }

  /** `tool` with its results intercepted. The call id is taken from an AI SDK or LangChain second argument. */
  wrap<Args extends unknown[], Content>(
    toolName: string,
    tool: (...args: Args) => Content | Promise<Content>,
  ): (...args: Args) => Promise<Content | string> {
    return async (...args) => {
      const { toolCallId, toolCall } = asObject(args[1]);
      const content = await tool(...args);
      return this.intercept({
        toolName,
        toolCallId: asString(toolCallId ?? asObject(toolCall).id),
        content,
        input: args[0],
      });
    };
  }
}
