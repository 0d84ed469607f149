import { firstPart, type Message } from "../transcript/outline.js";
import { sideOf } from "../transcript/turns.js";
import { defectRule, type Rule } from "./rule.js";

// Faults that make a trainer skip a row or stop. They have no fix, since the model would learn whatever repair added.

const speakerOf = ({ role }: Message): string => (role === "tool" ? "a tool result" : `a turn of the ${role}`);

export const turnOrder: Rule = {
  name: "turn-order",
  severity: "warning",
  check({ messages, traits }) {
    const turns = traits.isTrainingData ? messages.filter(({ role }) => role !== "system") : [];
    const at = turns.findIndex((turn, index) => index > 0 && sideOf(turn) === sideOf(turns[index - 1] as Message));
    const [previous, turn] = [turns[at - 1], turns[at]];
    if (!previous || !turn) return [];
    const message = `${speakerOf(turn)} follows ${speakerOf(previous)}, and trainers skip a row whose sides do not alternate`;
    return [{ row: firstPart(turn).row, message }];
  },
};

export const chatTemplate: Rule = defectRule("chat-template", "error", () => undefined);
