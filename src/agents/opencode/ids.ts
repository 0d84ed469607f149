// An id is a prefix, 12 digits of time and 14 random characters. The client sorts by them.

const MARK_START = 16;
const MARK_CHARS = 8;
const USUAL_CHARS = 30;

/**
 * An id for a fork. OpenCode's import skips ids that it already has, so each needs a new one. Writing the same mark
 * after the time keeps them in order. The mark replaces random characters, or is inserted if the id is short.
 */
export const forkedId = (id: string, mark: string): string =>
  id.slice(0, MARK_START) + mark + id.slice(MARK_START + (id.length < USUAL_CHARS ? 0 : MARK_CHARS));

/** A new session's id, in the usual form whatever the original's was. */
export const forkedSessionId = (original: string, uuid: string): string =>
  forkedId(original.padEnd(USUAL_CHARS, "0"), uuid.slice(0, MARK_CHARS));

export const markOf = (sessionId: string): string => sessionId.slice(MARK_START, MARK_START + MARK_CHARS);
