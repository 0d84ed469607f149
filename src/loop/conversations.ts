import { sumOf } from "../collections.js";
import { MIB } from "../limits.js";
import { sharedLength } from "./snapshot.js";
import type { Step } from "./step.js";

const MAX_CONVERSATIONS = 100;
const MAX_BYTES = 64 * MIB;

/** What is remembered of one history. */
export interface Remembered {
  /** Copies of the caller's messages. */
  history: readonly unknown[];
  /** How it was read. Steps that were read in another way are of no use. */
  formatKey: string;
  last: Step;
  /** The size of the last request. */
  bytes: number;
}

/** The histories that a compactor has seen lately. They are only a cache: forgetting one changes no output. */
export class RecentConversations {
  /** The newest first. */
  #all: Remembered[] = [];

  /** The one that starts most like `history`, and how many messages the two share. */
  closestTo(history: readonly unknown[], formatKey: string): { known?: Remembered; shared: number } {
    let best: { known?: Remembered; shared: number } = { shared: 0 };
    for (const known of this.#all.filter((each) => each.formatKey === formatKey)) {
      const shared = sharedLength(known.history, history);
      if (shared > best.shared) best = { known, shared };
      if (continues(known, shared) && shared > history.length / 2) break;
    }
    return best;
  }

  /** `known` and `shared` are what `closestTo` gave for it. */
  remember(newest: Remembered, known: Remembered | undefined, shared: number): void {
    const others = this.#all.filter((each) => each !== known || !continues(each, shared));
    this.#all = [newest, ...others.slice(0, MAX_CONVERSATIONS - 1)];
    while (this.#all.length > 1 && sumOf(this.#all, ({ last }) => last.counts.before.bytes) > MAX_BYTES)
      this.#all.pop();
  }
}

/**
 * Whether a history continues a known one. It must share most messages, since different conversations may open alike.
 */
const continues = ({ history }: Remembered, shared: number): boolean => shared > history.length / 2;
