import { claudeCode } from "../agents/claude-code/format.js";
import { codex } from "../agents/codex/format.js";
import { geminiCli } from "../agents/gemini-cli/format.js";
import { opencode } from "../agents/opencode/format.js";
import { pi } from "../agents/pi/format.js";
import { piMessages } from "../agents/pi/messages.js";
import { agentFramework } from "../formats/agent-framework.js";
import { aiSdk } from "../formats/ai-sdk.js";
import { aiSdkUi } from "../formats/ai-sdk-ui.js";
import { anthropic } from "../formats/anthropic.js";
import { atif } from "../formats/atif.js";
import { bedrock } from "../formats/bedrock.js";
import { gemini } from "../formats/gemini.js";
import { generic } from "../formats/generic.js";
import { langchain } from "../formats/langchain.js";
import { openaiChat } from "../formats/openai-chat.js";
import { openaiResponses } from "../formats/openai-responses.js";
import { openhands } from "../formats/openhands.js";
import { pydanticAi } from "../formats/pydantic-ai.js";
import type { Format } from "../formats/shared/format.js";
import { sharegpt } from "../formats/sharegpt.js";

/** Where two formats claim one record, the earlier wins. */
export const FORMATS: readonly Format[] = [
  claudeCode,
  codex,
  pi,
  piMessages,
  geminiCli,
  opencode,
  atif,
  openhands,
  pydanticAi,
  agentFramework,
  sharegpt,
  aiSdkUi,
  langchain,
  openaiChat,
  openaiResponses,
  aiSdk,
  anthropic,
  gemini,
  bedrock,
  generic,
];

/** Messages of nothing but a role and text fit several formats, and are read as this one. */
export const PLAIN_FORMAT: Format = openaiChat;

export const FORMAT_NAMES: readonly string[] = FORMATS.map((format) => format.name);

export function formatNamed(name: string | undefined): Format | undefined {
  return FORMATS.find((format) => format.name === name);
}
