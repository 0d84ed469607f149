/** Limits how far the patterns search. It is large because signed tokens are long. */
export const MAX_PASSWORD_CHARS = 4000;

// Passwords are not always percent-encoded, so one may hold "@" or "/". Digits before a slash are a port.
const PASSWORD = /(:(?:\\?\/){2}[^\s/:"']{0,256}:)(?:[^\s/"]{1,4000}|(?!\d+[\\/?#"'])[^\s@"]{1,4000})@/g;
/** Git hosts take an access token in place of the user name. */
const TOKEN = /(:(?:\\?\/){2})[\w.~%-]{20,4000}(?=(?::\*\*\*)?@)/g;

/**
 * Hides credentials in URLs. Call it before shortening a text, since half a URL does not show where a password ends.
 */
export function withoutPasswords(text: string): string {
  return text.includes("@") ? text.replace(PASSWORD, "$1***@").replace(TOKEN, "$1***") : text;
}
