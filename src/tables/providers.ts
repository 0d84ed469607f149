import { MIB } from "../limits.js";
import { dependsOnModel, limitsOf, type ModelLimits } from "./models.js";

export const PROVIDER_NAMES = ["openai", "anthropic", "gemini", "bedrock", "mistral", "deepseek"] as const;
export type ProviderName = (typeof PROVIDER_NAMES)[number];

/** The characters that an id or a name may have, and its least and greatest length. */
export interface Spelling {
  chars?: string;
  least?: number;
  most?: number;
}

/** What a provider requires beyond a well-formed message. Sizes of media are in base64 characters. */
export interface Limits extends ModelLimits {
  callId?: Spelling;
  toolName?: Spelling;
  objectInputs?: boolean;
  signedThinking?: boolean;
  /** The provider refuses reasoning that another provider wrote, whether plain or encrypted. */
  ownReasoning?: boolean;
  /** In a request with tools, every reply must come back with its reasoning. */
  replaysReasoning?: boolean;

  imageSide?: number;
  /** With more than `over` images in a request, each may have only this `side`. */
  manyImages?: { over: number; side: number };
  imageTypes?: readonly string[];
  documentChars?: number;
  mediaPerMessage?: { image: number; document: number };
  requestBytes?: number;

  /** A system message inside the conversation must come between a user turn and the reply. */
  systemAfterUser?: boolean;
  serverPairs?: boolean;
  resultsTogether?: boolean;
  /** `all`: the two sides take turns. `results`: only a reply may follow results. */
  alternates?: "all" | "results";
  noEmptyCalls?: boolean;
  uniqueItemIds?: boolean;
  cacheMarks?: number;
}

interface Provider {
  title: string;
  /** The names of its own models. */
  models: RegExp;
  /** Where the provider's models differ, this is the looser limit. `models.ts` has the stricter ones. */
  limits: Limits;
  /** What differs on the Responses API. */
  responses?: Limits;
}

const PLAIN = "a-zA-Z0-9_-";
const WEB_IMAGES = ["jpeg", "png", "gif", "webp"];

// Beside each limit is its source: a page of the provider's documentation, a package's types, or a report on GitHub.
const PROVIDERS: Record<ProviderName, Provider> = {
  anthropic: {
    title: "Anthropic",
    models: /claude/i,
    limits: {
      callId: { chars: PLAIN }, // huggingface/tau#385
      toolName: { most: 200 }, // anthropics/claude-code#94799
      objectInputs: true, // anthropics/claude-code#6695
      signedThinking: true, // anthropics/claude-code#21726
      imageChars: 10 * MIB, // "Vision"; anthropics/claude-code#2104
      imageSide: 8000, // "Vision"
      manyImages: { over: 20, side: 2000 }, // anthropics/claude-code#34025
      imageTypes: WEB_IMAGES, // anthropics/claude-code#12009
      mediaPerRequest: 600, // "Vision", "PDF support"
      requestBytes: 32_000_000, // "PDF support"; earendil-works/pi#401
      systemAfterUser: true, // simonw/llm-anthropic#73
      serverPairs: true, // anthropics/claude-code#63507
      cacheMarks: 4, // tghamm/Anthropic.SDK#50
    },
  },
  openai: {
    title: "OpenAI",
    models: /^(?:gpt-(?!oss)|o\d|chatgpt|codex)/,
    limits: {
      callId: { most: 40 }, // vercel/ai#5171
      noEmptyCalls: true, // openai/openai-python#2061
    },
    responses: {
      callId: { most: 64 }, // earendil-works/pi#1022
      toolName: { chars: PLAIN }, // openai/codex#24369
      ownReasoning: true, // openai/codex#36551
      uniqueItemIds: true, // earendil-works/pi#5151
    },
  },
  gemini: {
    title: "Gemini",
    models: /^(?:models\/)?gemini/,
    limits: {
      objectInputs: true, // @google/genai, FunctionCall
      callSignature: "skip_thought_signature_validator", // "Thought signatures"
      resultsTogether: true, // cloudwego/eino-ext#571
    },
  },
  bedrock: {
    title: "Bedrock",
    models: /^(?:\w+\.)?amazon\./,
    limits: {
      imageChars: 5 * MIB, // @aws-sdk/client-bedrock-runtime, Message; so are the next four
      imageSide: 8000,
      imageTypes: WEB_IMAGES,
      documentChars: 6 * MIB,
      mediaPerMessage: { image: 20, document: 5 },
      resultsTogether: true, // pydantic/pydantic-ai#2327
      alternates: "all", // langchain-ai/langchain-aws#130
    },
  },
  mistral: {
    title: "Mistral",
    models: /^(?:mistral|ministral|codestral|devstral|magistral|pixtral)-/,
    limits: {
      callId: { chars: "a-zA-Z0-9", least: 9, most: 9 }, // anomalyco/opencode#1680
      alternates: "results", // NousResearch/hermes-agent#20154
    },
  },
  deepseek: {
    title: "DeepSeek",
    models: /^deepseek-/,
    limits: { replaysReasoning: true }, // "Thinking mode"
  },
};

/** The provider, model and API that a conversation is sent to, as far as its file tells. */
export interface Endpoint {
  provider?: ProviderName;
  model?: string;
  isResponses?: boolean;
  /** The request defines tools. */
  hasTools?: boolean;
  /** The request gives thinking a budget of its own, instead of leaving that to the model. */
  hasManualThinking?: boolean;
}

/** Other vendors serve Anthropic's and OpenAI's formats too, and then their limits do not hold. */
export function impliedProvider(
  ofFormat: ProviderName | undefined,
  model: string | undefined,
): ProviderName | undefined {
  if (model === undefined || ofFormat === "gemini" || ofFormat === "bedrock") return ofFormat;
  const ofModel = PROVIDER_NAMES.find((name) => PROVIDERS[name].models.test(model));
  return ofFormat === undefined || ofFormat === ofModel ? ofModel : undefined;
}

export interface ProviderLimits extends Limits {
  title: string;
  /** Words to add to a finding if the limit depends on the model, such as " for gpt-4o". Otherwise empty. */
  qualify(limit: keyof Limits): string;
}

/** The limits that apply at an endpoint. `named` is the provider that the user chose, which overrides the file's. */
export function limitsAt(
  { provider: implied, model, isResponses }: Endpoint,
  named?: ProviderName,
): ProviderLimits | undefined {
  const name = named ?? implied;
  if (!name) return undefined;
  const { title, limits, responses } = PROVIDERS[name];
  const ofModel = limitsOf(model, name);
  const qualify = (limit: keyof Limits): string => {
    if (limit in ofModel) return ` for ${model}`;
    return dependsOnModel(limit, name) ? " (this depends on the model)" : "";
  };
  return Object.assign({ title, qualify }, limits, isResponses ? responses : {}, ofModel);
}
