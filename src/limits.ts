export const MIB = 2 ** 20;

/** One line, or one JSON document, is parsed whole. */
export const MAX_RECORD_BYTES = 128 * MIB;
export const MAX_NESTING = 1000;
/** The outline holds a row for each record of a conversation. */
export const MAX_RECORDS = 5_000_000;
/**
 * Transcripts compress about 5 to 30 times. Input that exceeds both this size and the ratio is refused as a zip bomb.
 */
export const FREE_UNPACKED_BYTES = 256 * MIB;
export const MAX_UNPACK_RATIO = 200;
