import { type RecordView, viewFrom } from "../json/change.js";
import { hasLoneSurrogate } from "../json/scan.js";
import { pathTo, type Row, type ViewOf } from "../transcript/outline.js";
import type { CountTokens } from "../transcript/tokens.js";

export interface Meter {
  count: CountTokens;
  /** Asks for the facts that only passes need. Validation can do without them. */
  planning?: {
    /** Results longer than this may be evicted. */
    evictOver: number;
    /** Given where inputs may move or calls fold, since they are stored as they were written. */
    view?: (row: Row) => RecordView;
  };
}

/** Counts texts, and notices half a character in them on the way. */
export class Gauge {
  sawLoneSurrogate = false;
  readonly planning: Meter["planning"];
  readonly reread: ViewOf | undefined;

  constructor(readonly meter: Meter) {
    const view = meter.planning?.view;
    this.planning = meter.planning;
    this.reread = view && ((row) => viewFrom(view(row), pathTo(row)));
  }

  checkJson(json: string): void {
    if (hasLoneSurrogate(json)) this.sawLoneSurrogate = true;
  }

  count(text: string, prefix = ""): number {
    if (!text.isWellFormed()) this.sawLoneSurrogate = true;
    return this.meter.count(prefix + text);
  }
}
