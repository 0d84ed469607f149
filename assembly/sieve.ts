// AssemblyScript, which the build compiles to WebAssembly. src/json/sieve.ts lays out the memory and calls `sift`.
//
// Each function takes the address where something starts and gives the address behind it, or FAULT where that is
// not JSON. The input is valid UTF-8 and ends in a zero byte, which nothing accepts, so no loop checks for the end.

const FAULT: usize = 0;
const VECTOR_BYTES: usize = 16;
const BLOCK_BYTES: usize = 64;

const QUOTE: u32 = 0x22;
const COMMA: u32 = 0x2c;
const COLON: u32 = 0x3a;
const MINUS: u32 = 0x2d;
const BACKSLASH: u32 = 0x5c;
const OPEN_BRACKET: u32 = 0x5b;
const OPEN_BRACE: u32 = 0x7b;
/** From an opening bracket or brace to the closing one. */
const TO_CLOSER: u32 = 2;
const LOWER_CASE: u32 = 0x20;

// Four letters as one little-endian number.
const TRUE: u32 = 0x65757274;
const NULL: u32 = 0x6c6c756e;
const FALS: u32 = 0x736c6166;

// A table lists the wanted keys of an object. An entry is the key's length and the table for its value, in
// two bytes each, and then the key. A length of zero ends the table.
const ENTRY_BYTES: usize = 64;
const WHOLE: usize = 0;
const UNWANTED: usize = 1;

let written: usize = 0;

function byteAt(at: usize): u32 {
  return load<u8>(at);
}

function isDigit(byte: u32): bool {
  return byte - 0x30 < 10;
}

function isHexDigit(byte: u32): bool {
  return isDigit(byte) || (byte | LOWER_CASE) - 0x61 < 6;
}

function skipSpace(at: usize): usize {
  for (let byte = byteAt(at); byte <= 0x20 && (byte === 0x20 || byte === 9 || byte === 10 || byte === 13); )
    byte = byteAt(++at);
  return at;
}

function skipDigits(at: usize): usize {
  if (!isDigit(byteAt(at))) return FAULT;
  while (isDigit(byteAt(at))) at++;
  return at;
}

function skipNumber(at: usize): usize {
  if (byteAt(at) === MINUS) at++;
  at = byteAt(at) === 0x30 ? at + 1 : skipDigits(at);
  if (at !== FAULT && byteAt(at) === 0x2e) at = skipDigits(at + 1);
  if (at === FAULT || (byteAt(at) | LOWER_CASE) !== 0x65) return at;
  const sign = byteAt(at + 1);
  return skipDigits(sign === MINUS || sign === 0x2b ? at + 2 : at + 1);
}

function skipEscape(at: usize): usize {
  const letter = byteAt(at + 1);
  // The commonest first: n, ", \, t, r, /, b and f.
  if (letter === 0x6e || letter === QUOTE || letter === BACKSLASH || letter === 0x74) return at + 2;
  if (letter === 0x72 || letter === 0x2f || letter === 0x62 || letter === 0x66) return at + 2;
  for (let digit: usize = 2; digit < 6; digit++) if (!isHexDigit(byteAt(at + digit))) return FAULT;
  // Refusing \ud800 to \udfff lets readers trust that sifted text holds no lone surrogate.
  const isSurrogate = (byteAt(at + 2) | LOWER_CASE) === 0x64 && byteAt(at + 3) >= 0x38;
  return letter === 0x75 && !isSurrogate ? at + 6 : FAULT;
}

/** A bit for each byte of the vector at `at` that is a quote, a backslash or a control character. */
function stopsAt(at: usize): u64 {
  const bytes = v128.load(at);
  const marks = v128.or(i8x16.eq(bytes, i8x16.splat(0x22)), i8x16.eq(bytes, i8x16.splat(0x5c)));
  return i8x16.bitmask(v128.or(marks, i8x16.le_u(bytes, i8x16.splat(0x1f))));
}

function stopsInBlock(at: usize): u64 {
  const low = inline.always(stopsAt(at)) | (inline.always(stopsAt(at + 16)) << 16);
  return low | (inline.always(stopsAt(at + 32)) << 32) | (inline.always(stopsAt(at + 48)) << 48);
}

function skipString(at: usize): usize {
  if (byteAt(at++) !== QUOTE) return FAULT;
  for (let block = at; at !== FAULT; block += BLOCK_BYTES) {
    let stops = inline.always(stopsInBlock(block));
    for (; stops !== 0 && at !== FAULT; stops &= stops - 1) {
      const stop = block + <usize>ctz(stops);
      // It is part of the escape before it.
      if (stop < at) continue;
      if (byteAt(stop) === QUOTE) return stop + 1;
      at = byteAt(stop) === BACKSLASH ? inline.always(skipEscape(stop)) : FAULT;
    }
  }
  return FAULT;
}

/** From the end of a key to the start of its value. */
function skipColon(at: usize): usize {
  if (at === FAULT) return FAULT;
  at = skipSpace(at);
  return byteAt(at) === COLON ? skipSpace(at + 1) : FAULT;
}

function put(byte: u32): void {
  store<u8>(written++, byte);
}

function putEscape(unit: u32): void {
  put(BACKSLASH);
  put(0x75);
  for (let shift = 12; shift >= 0; shift -= 4) {
    const digit = (unit >> shift) & 15;
    put(digit + (digit < 10 ? 0x30 : 0x57));
  }
}

/** Writes the character of two to four bytes at `at` as an escape, or as a pair of them. */
function putCharacter(at: usize): usize {
  const length = clz(~(byteAt(at) << 24));
  let point = byteAt(at) & (0x7f >> length);
  for (let next: u32 = 1; next < length; next++) point = (point << 6) | (byteAt(at + next) & 0x3f);
  if (point > 0xffff) putEscape(0xd800 + ((point - 0x10000) >> 10));
  putEscape(point > 0xffff ? 0xdc00 + (point & 0x3ff) : point);
  return at + length;
}

function putAsAscii(at: usize, end: usize): void {
  while (at < end) {
    const bytes = v128.load(at);
    v128.store(written, bytes);
    const high = i8x16.bitmask(bytes);
    // A branch that the processor can guess, so that it need not wait for the mask.
    if (high === 0) {
      written += VECTOR_BYTES;
      at += VECTOR_BYTES;
    } else {
      written += ctz(high);
      at += ctz(high);
      if (at < end) at = putCharacter(at);
    }
  }
  written -= at - end;
}

/** The table for the value under the key that lies between `start` and `end`. */
function lookUp(table: usize, start: usize, end: usize): usize {
  for (let entry = table; load<u16>(entry) !== 0; entry += ENTRY_BYTES) {
    if (<usize>load<u16>(entry) === end - start && memory.compare(entry + 4, start, end - start) === 0)
      return load<u16>(entry + 2);
  }
  // An escape may spell a wanted key.
  for (let at = start; at < end; at++) if (byteAt(at) === BACKSLASH) return WHOLE;
  return UNWANTED;
}

/** Checks a member of an object, and writes it with a comma behind it if `table` lists its key. */
function siftMember(at: usize, table: usize, levels: i32): usize {
  const keyEnd = inline.always(skipString(at));
  const value = skipColon(keyEnd);
  if (value === FAULT) return FAULT;
  const inner = table === UNWANTED ? UNWANTED : lookUp(table, at + 1, keyEnd - 1);
  if (inner === UNWANTED) return skipValue(value, UNWANTED, levels);
  putAsAscii(at, value);
  const end = siftValue(value, inner, levels);
  put(COMMA);
  return end;
}

/** With a table other than UNWANTED, it also writes the members that the table lists. */
function skipContainer(at: usize, table: usize, levels: i32): usize {
  if (levels === 0) return FAULT;
  const opener = byteAt(at);
  at = skipSpace(at + 1);
  if (byteAt(at) === opener + TO_CLOSER) return at + 1;
  while (true) {
    at = opener === OPEN_BRACE ? siftMember(at, table, levels - 1) : skipValue(at, UNWANTED, levels - 1);
    if (at === FAULT) return FAULT;
    at = skipSpace(at);
    if (byteAt(at) !== COMMA) return byteAt(at) === opener + TO_CLOSER ? at + 1 : FAULT;
    at = skipSpace(at + 1);
  }
}

function skipValue(at: usize, table: usize, levels: i32): usize {
  const first = byteAt(at);
  if (first === QUOTE) return inline.always(skipString(at));
  if (first === OPEN_BRACE || first === OPEN_BRACKET) return skipContainer(at, table, levels);
  const word = load<u32>(at);
  if (word === TRUE || word === NULL) return at + 4;
  return word === FALS && byteAt(at + 4) === 0x65 ? at + 5 : skipNumber(at);
}

/** Checks a value and writes it: of an object the members that `table` lists, and anything else whole. */
function siftValue(at: usize, table: usize, levels: i32): usize {
  if (table === WHOLE || byteAt(at) !== OPEN_BRACE) {
    const end = skipValue(at, UNWANTED, levels);
    if (end !== FAULT) putAsAscii(at, end);
    return end;
  }
  put(OPEN_BRACE);
  const end = skipContainer(at, table, levels);
  if (byteAt(written - 1) === COMMA) written--;
  put(OPEN_BRACE + TO_CLOSER);
  return end;
}

/** Gives the end of the output, or FAULT for input that is not JSON, escapes a surrogate or nests too deep. */
export function sift(input: usize, inputEnd: usize, output: usize, table: usize, levels: i32): usize {
  store<u8>(inputEnd, 0);
  written = output;
  const end = siftValue(skipSpace(input), table, levels);
  return end !== FAULT && skipSpace(end) === inputEnd ? written : FAULT;
}
