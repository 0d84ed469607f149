import { type RecordView, viewFrom } from "../../json/change.js";
import { hasLoneSurrogate } from "../../json/scan.js";
import { pathTo, type Row, type ViewOf } from "../../transcript/rows.js";
import type { CountTokens } from "../../transcript/tokens.js";

export interface MeasureOptions {
  count: CountTokens;
  /** The user's choice, which overrides the model that the messages name. */
  model?: string;
  /** Reads a record again as it was written, since parsing rounds big integers. */
  view?: (row: Row) => RecordView;
  /** Asks for the facts that only passes need. Validation can do without them. */
  planning?: {
    /** Results longer than this may be evicted. */
    evictOver: number;
    /** Calls' large inputs may move to the store. */
    movesInputs: boolean;
  };
}

/** Counts tokens, and notes on the way whether any text has half of a surrogate pair. */
export class TokenCounter {
  sawLoneSurrogate = false;
  readonly planning: MeasureOptions["planning"];
  readonly viewOf: ViewOf | undefined;
  /** For parts whose content a pass may store or quote. */
  readonly reread: ViewOf | undefined;

  constructor(readonly measuring: MeasureOptions) {
    const { view, planning } = measuring;
    this.planning = planning;
    this.viewOf = view && ((row) => viewFrom(view(row), pathTo(row)));
    this.reread = planning && this.viewOf;
  }

  checkJson(json: string): void {
    if (hasLoneSurrogate(json)) this.sawLoneSurrogate = true;
  }

  count(text: string, prefix = ""): number {
    if (!text.isWellFormed()) this.sawLoneSurrogate = true;
    return this.measuring.count(prefix + text);
  }
}
