import { type RecordView, viewFrom } from "../../json/change.js";
import { hasLoneSurrogate } from "../../json/scan.js";
import { pathTo, type Row, type ViewOf } from "../../transcript/outline.js";
import type { CountTokens } from "../../transcript/tokens.js";

export interface MeasureOptions {
  count: CountTokens;
  /** The user's choice, which overrides the model that the messages name. */
  model?: string;
  /** Asks for the facts that only passes need. Validation can do without them. */
  planning?: {
    /** Results longer than this may be evicted. */
    evictOver: number;
    /** Calls' large inputs may move to the store. */
    movesInputs: boolean;
    /** Reads a record again, for content that is stored or quoted as it was written. */
    view: (row: Row) => RecordView;
  };
}

/** Counts texts, and notices half a character in them on the way. */
export class TokenCounter {
  sawLoneSurrogate = false;
  readonly planning: MeasureOptions["planning"];
  readonly reread: ViewOf | undefined;

  constructor(readonly measuring: MeasureOptions) {
    const view = measuring.planning?.view;
    this.planning = measuring.planning;
    this.reread = view && ((row) => viewFrom(view(row), pathTo(row)));
  }

  checkJson(json: string): void {
    if (hasLoneSurrogate(json)) this.sawLoneSurrogate = true;
  }

  count(text: string, prefix = ""): number {
    if (!text.isWellFormed()) this.sawLoneSurrogate = true;
    return this.measuring.count(prefix + text);
  }
}
