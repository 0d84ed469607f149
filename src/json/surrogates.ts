// Consumes every escape in turn, so that the text `\\ud800` is not taken for one.
const ESCAPE = /\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)/gi;

/** JSON text with each escaped half of a broken surrogate pair replaced by U+FFFD. */
export function mendSurrogates(json: string): string {
  return json.replace(ESCAPE, (sequence, lone?: string) => (lone ? "\\ufffd" : sequence));
}

/** For the output of JSON.stringify, which writes lone surrogates, and only those, as `\ud…`. */
export function hasLoneSurrogate(json: string): boolean {
  return json.includes("\\ud") && mendSurrogates(json) !== json;
}
