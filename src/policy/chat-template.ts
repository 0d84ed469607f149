import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ensure } from "../collections.js";
import { CtxwinError, causeOf, explained } from "../errors.js";
import { asArray, asObject, asString, isObject, type JsonObject, tryParse } from "../json/value.js";
import { label } from "../text.js";
import { jinja } from "./lazy-tokenizers.cjs";
import { isTokenizerFile, type Tokenizer } from "./tokenizer.js";

/** Turns a conversation into the text that a model is trained on. */
export interface ChatTemplate {
  path: string;
  /** Takes `messages`, `tools` and any other variables. Throws what the template raises. */
  render(variables: JsonObject): string;
}

const CONFIG = "tokenizer_config.json";

function textIn(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const bytes = explained(`cannot read ${path}`, "Check its permissions.", () => readFileSync(path));
  // Jinja reads any line end as a newline, and a checkout on Windows may have changed them.
  return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}

function objectIn(path: string): JsonObject {
  // Python writes a limit that is not set as Infinity.
  const value = tryParse((textIn(path) ?? "{}").replace(/^(\s*"\w+": )(?:Infinity|NaN)/gm, "$1null"));
  if (isObject(value)) return value;
  throw new CtxwinError(`${path} is no JSON object. Fetch it again, or move the tokenizer to a folder without it.`);
}

/** Such as `bos_token`. Each is saved as its text, or as an object with that as `content`. */
function specialTokens(config: JsonObject): JsonObject {
  const all = Object.entries({ ...config, ...asObject(config.extra_special_tokens) });
  return Object.fromEntries(
    all.flatMap(([name, token]) => {
      const text = asString(token) ?? asString(asObject(token).content);
      return name.endsWith("_token") && text !== undefined ? [[name, text]] : [];
    }),
  );
}

interface Sources {
  path: string;
  standard: string;
  /** Some models have a second template, for conversations with tools. */
  withTools: string | undefined;
}

/** As in Transformers, a file of its own wins over the config. */
function findSources(folder: string, config: JsonObject): Sources | undefined {
  const path = join(folder, "chat_template.jinja");
  const own = textIn(path);
  if (own !== undefined)
    return { path, standard: own, withTools: textIn(join(folder, "additional_chat_templates", "tool_use.jinja")) };
  const listed = asArray(config.chat_template).map(asObject);
  const named = (wanted: string): string | undefined => asString(listed.find(({ name }) => name === wanted)?.template);
  const standard = asString(config.chat_template) ?? named("default");
  return standard ? { path: join(folder, CONFIG), standard, withTools: named("tool_use") } : undefined;
}

function load(folder: string): ChatTemplate | null {
  const config = objectIn(join(folder, CONFIG));
  const sources = findSources(folder, config);
  if (!sources) return null;
  const { path } = sources;
  const parse = (source: string): Pick<ChatTemplate, "render"> => {
    const { Template } = jinja();
    try {
      return new Template(source);
    } catch (error) {
      throw new CtxwinError(
        `cannot read the chat template in ${path}: ${label(causeOf(error), 120)}. To count without it, move the tokenizer to a folder of its own.`,
      );
    }
  };
  const standard = parse(sources.standard);
  const withTools = sources.withTools === undefined ? standard : parse(sources.withTools);
  const tokens = { ...specialTokens(objectIn(join(folder, "special_tokens_map.json"))), ...specialTokens(config) };
  return { path, render: (variables) => (variables.tools ? withTools : standard).render({ ...tokens, ...variables }) };
}

const loaded = new Map<string, ChatTemplate | null>();

/** The template that lies beside a `tokenizer.json`, if any does. */
export function chatTemplateOf(tokenizer: Tokenizer): ChatTemplate | undefined {
  if (!isTokenizerFile(tokenizer)) return undefined;
  return ensure(loaded, tokenizer, () => load(dirname(tokenizer))) ?? undefined;
}
