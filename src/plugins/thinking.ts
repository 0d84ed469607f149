import type { Format } from "../formats/shared/format.js";
import { MessageList } from "../library/message-list.js";
import { contextOf } from "../library/options.js";
import type { Pass } from "../passes/pass.js";
import { runPasses } from "../passes/plan.js";
import { resolvePolicy } from "../policy/policy.js";
import { factsOf } from "../tables/models.js";
import { partsOf } from "../transcript/outline.js";

/** Whether the model may reject thinking once anything before that has changed. The others may need theirs back. */
export const mayBindThinking = (model: string | undefined): boolean => factsOf(model).bindsThinking !== false;

/** Takes the signed thinking out of the stale messages. */
export function withoutSignedThinking<Message>(
  messages: readonly Message[],
  isStale: (message: Message) => boolean,
  format: Format,
): Message[] {
  const context = contextOf(resolvePolicy({ preset: "none" }), null);
  const list = new MessageList(messages, context, { format });
  const removal: Pass = {
    name: "reasoning",
    run: (outline) =>
      partsOf(outline.messages, "reasoning")
        .filter(({ binding, row }) => binding === "signed" && isStale(messages[row.start] as Message))
        .map((part) => ({ op: "remove", parts: [part], reason: { kind: "invalidated" } })),
  };
  return list.edit(runPasses([removal], { source: list.transcript.outline, ...context })).messages;
}
