import { leastThat } from "../collections.js";

interface Shift {
  /** The input line at which lines were added or dropped, and where that is in the output. */
  line: number;
  outputLine: number;
  gained: number;
}

/** Maps line numbers in an edited version back to those before the edit. */
export class LineMap {
  readonly #shifts: Shift[] = [];

  /** Call in line order. `gained` is negative where a line was dropped. */
  add(line: number, gained: number): void {
    const last = this.#shifts.at(-1);
    const gainedSoFar = last ? last.outputLine - last.line + last.gained : 0;
    if (gained !== 0) this.#shifts.push({ line, outputLine: line + gainedSoFar, gained });
  }

  /** An added line leads back to the line that it was added beside. */
  inputLine(outputLine: number): number {
    const passed =
      leastThat((count) => (this.#shifts[count - 1] as Shift).outputLine > outputLine, this.#shifts.length + 1) - 1;
    const shift = this.#shifts[passed - 1];
    return shift ? shift.line + Math.max(0, outputLine - shift.outputLine - shift.gained) : outputLine;
  }
}
