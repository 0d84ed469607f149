import { isatty } from "node:tty";
import { bar } from "../report/terminal.js";

const QUIET_MS = 400;
const REDRAW_MS = 100;
const BAR_CELLS = 24;
const CLEAR_LINE = "\r\u001b[K";

/** One line on stderr, shown only on a terminal and only once the work has gone on for a while. */
export class ProgressBar {
  #nextDraw: number;
  #shown = false;

  constructor(wanted: boolean) {
    this.#nextDraw =
      wanted && isatty(2) && process.env.TERM !== "dumb" ? Date.now() + QUIET_MS : Number.POSITIVE_INFINITY;
  }

  show(text: string, share: number): void {
    if (Date.now() < this.#nextDraw) return;
    this.#nextDraw = Date.now() + REDRAW_MS;
    this.#shown = true;
    process.stderr.write(
      `${CLEAR_LINE}${bar(share, BAR_CELLS).padEnd(BAR_CELLS, "·")} ${Math.floor(share * 100)}% ${text}`,
    );
  }

  clear(): void {
    if (this.#shown) process.stderr.write(CLEAR_LINE);
    this.#shown = false;
  }
}
