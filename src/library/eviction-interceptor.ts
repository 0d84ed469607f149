import { inspect } from "node:util";
import { generic } from "../formats/generic.js";
import { isMedia, plainText } from "../formats/shared/media.js";
import { asObject, asString, isObject, valueAt } from "../json/value.js";
import { evict } from "../passes/evict.js";
import { runPasses } from "../passes/plan.js";
import type { PolicyOptions } from "../policy/options.js";
import { type Policy, resolvePolicy } from "../policy/policy.js";
import { checkOptions } from "../policy/schema.js";
import { FILESYSTEM_TOOLS } from "../tables/tools.js";
import { partsOf } from "../transcript/outline.js";
import { nameIn, spillMentions } from "../transcript/spill-names.js";
import { type Backend, DEFAULT_PREFIX } from "./backends.js";
import { MessageList } from "./message-list.js";
import { contextOf } from "./options.js";

export interface ToolResult<Content> {
  toolName: string;
  toolCallId?: string;
  content: Content;
  /** The call's arguments. A call that names a spill file is reading it back, and is left alone. */
  input?: unknown;
}

type EvictOptions = NonNullable<PolicyOptions["evict"]>;

/** False for a value with a bigint or a cycle, such as a database row. */
function isJson(value: unknown): boolean {
  try {
    if (typeof value !== "string") JSON.stringify(value);
    return true;
  } catch {
    return false;
  }
}

/**
 * A tool's return value as result content. A list that is not content blocks becomes JSON, or its items would be
 * joined.
 */
function asResultContent(content: unknown): unknown {
  if (!isJson(content)) return inspect(content, { depth: null, maxArrayLength: null, maxStringLength: null });
  if (!Array.isArray(content)) return content;
  const isBlocks = content.some(isMedia) || content.every((item) => isObject(item) && plainText(item) !== undefined);
  return isBlocks ? content : JSON.stringify(content);
}

export class LargeResultEvictionInterceptorBuilder {
  readonly #evict: EvictOptions & { excludeTools: string[] } = { excludeTools: [] };
  #backend: Backend | null = null;

  /** Results longer than 4 × `tokens` characters are evicted. The default is 20,000; null turns it off. */
  toolTokenLimitBeforeEvict(tokens: number | null): this {
    this.#evict.tokenLimit = tokens;
    return this;
  }

  excludeTools(names: readonly string[] | ReadonlySet<string>): this {
    // A lone string from JavaScript would spread into letters.
    this.#evict.excludeTools.push(...(typeof names === "string" ? [names] : names));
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
    return new LargeResultEvictionInterceptor(this.#evict, this.#backend);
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

  constructor(options: EvictOptions = {}, backend: Backend | null = null) {
    this.#policy = resolvePolicy(checkOptions({ evict: options }));
    this.#backend = backend;
  }

  /** The content itself, or a pointer to where it was stored. */
  async intercept<Content>({
    toolName,
    toolCallId: id = "",
    content,
    input,
  }: ToolResult<Content>): Promise<Content | string> {
    // The input is only searched for a spill's name, and a wrapped function's need not be JSON.
    const inputText = inspect(input, { depth: 4, maxStringLength: null });
    const exchange = [
      { role: "assistant", toolCalls: [{ id, name: toolName, arguments: { inputText } }] },
      { role: "tool", toolResults: [{ toolCallId: id, content: asResultContent(content) }] },
    ];
    const backend = this.#backend;
    const context = contextOf(this.#policy, backend && (backend.prefix ?? DEFAULT_PREFIX));
    const list = new MessageList(exchange, context, { format: generic, backend });
    const plan = runPasses([evict], { source: list.transcript.outline, ...context });
    const spill = partsOf(plan.outline.messages, "result")[0]?.files[0] ?? "";
    // If a file tool returns exactly what another tool spilled, it is reading that spill back, and must not be evicted.
    const readBack = FILESYSTEM_TOOLS.includes(toolName) && (this.#origins.get(spill) ?? toolName) !== toolName;
    const namesSpill = spillMentions(inputText)?.some((path) => this.#origins.has(nameIn(path)));
    if (plan.edits.length === 0 || readBack || namesSpill) return content;
    const { messages } = await list.editAndStore(plan);
    if (this.#backend) this.#origins.set(spill, toolName);
    return valueAt(messages, [1, "toolResults", 0, "content"]) as string;
  }

  /** `tool` with its results intercepted. The call id is taken from an AI SDK or LangChain second argument. */
  wrap<Args extends unknown[], Content>(
    toolName: string,
    tool: (...args: Args) => Content | Promise<Content>,
  ): (...args: Args) => Promise<Content | string> {
    const interceptor = this;
    // Not an arrow, so that a wrapped method keeps its object.
    return async function (this: unknown, ...args) {
      const { toolCallId, toolCall } = asObject(args[1]);
      const content = await tool.apply(this, args);
      return interceptor.intercept({
        toolName,
        toolCallId: asString(toolCallId ?? asObject(toolCall).id),
        content,
        input: args[0],
      });
    };
  }
}
