import { badEnd } from "./bad-end.js";
import { badStart } from "./bad-start.js";
import { invalidArguments, pendingCall, reusedCallId, unansweredCall } from "./calls.js";
import { danglingReasoningRule } from "./dangling-reasoning.js";
import {
  brokenChain,
  duplicateEntryId,
  invalidJson,
  loneSurrogate,
  malformedMessage,
  missingHeader,
  repeatedOrdinal,
  unknownMessage,
} from "./defects.js";
import { emptyContent } from "./empty-content.js";
import { mediaCount, mediaData, mediaSize, mediaType, requestSize } from "./media.js";
import { missingSpill } from "./missing-spill.js";
import { cacheMarks, duplicateItemId, emptyCalls, roleOrder, serverPair, splitResults } from "./order.js";
import { overBudget } from "./over-budget.js";
import { duplicateResult, misplacedResult, orphanResult } from "./results.js";
import type { Rule } from "./rule.js";
import { foreignReasoning, unsignedCall, unsignedThinking } from "./signatures.js";
import { callId, toolName } from "./spelling.js";
import { chatTemplate, turnOrder } from "./training.js";

/** In the order in which `repair` fixes them, since a fault often causes findings of the rules after it. */
export const RULES: readonly Rule[] = [
  missingHeader,
  invalidJson,
  malformedMessage,
  unknownMessage,
  duplicateEntryId,
  repeatedOrdinal,
  brokenChain,
  loneSurrogate,
  duplicateResult,
  orphanResult,
  misplacedResult,
  reusedCallId,
  unansweredCall,
  pendingCall,
  serverPair,
  splitResults,
  callId,
  toolName,
  unsignedThinking,
  foreignReasoning,
  unsignedCall,
  emptyCalls,
  duplicateItemId,
  cacheMarks,
  mediaData,
  mediaType,
  mediaSize,
  mediaCount,
  requestSize,
  emptyContent,
  danglingReasoningRule,
  badStart,
  badEnd,
  roleOrder,
  turnOrder,
  invalidArguments,
  missingSpill,
  chatTemplate,
  overBudget,
];

export const RULE_NAMES: readonly string[] = RULES.map((rule) => rule.name);
