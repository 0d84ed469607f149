import { label } from "../text.js";

const MAX_CHARS = 400;

/** An error's text as a client can show it. */
export const oneLine = (text: string): string => label(text.replace(/\s*\n\s*/g, " "), MAX_CHARS);
