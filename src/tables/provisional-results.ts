// Results that only hold the place of a real one. They matter only where a call has several results.

export const MAX_PROVISIONAL_CHARS = 600;

/** What clients and frameworks write for a call whose result they do not have. */
const STAND_INS = [
  /no result was recorded/, // ctxwin
  /missing tool result|tool (?:result|response|output) (?:is |was )?(?:missing|unavailable|not available|lost)/, // OpenClaw, Claude Code
  /^\W*no (?:tool )?(?:result|response|output) (?:was )?(?:provided|recorded|received|available)/, // pi
  /^\W*(?:result (?:missing|unavailable)|(?:aborted|interrupted|cancell?ed)(?: by (?:the )?user)?\W*$)/, // Codex, Hermes
  /^\W*(?:the )?(?:tool|task|request)\b.{0,160}\b(?:interrupted|aborted|cancell?ed|did not complete)/, // Cline, OpenCode, LangChain
];

/** The first answer of a tool that goes on running, as text or as a status. */
const PENDING = [
  /^\W*(?:status\W+)?(?:pending|queued|in[ _-]progress|(?:still )?running|waiting|awaiting)\b[^\n]{0,80}$/,
  /["'](?:status|state)["']: ?["'](?:pending|queued|in[ _-]progress|running|started|processing|waiting|awaiting)/,
];

const anyOf = (patterns: readonly RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "i");
const [STAND_IN_TEXT, PENDING_TEXT] = [anyOf(STAND_INS), anyOf(PENDING)];

export function provisionalKind(text: string): "stand-in" | "pending" | undefined {
  return STAND_IN_TEXT.test(text) ? "stand-in" : PENDING_TEXT.test(text) ? "pending" : undefined;
}
