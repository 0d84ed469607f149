/** What `--fork` puts into the name of a copy, by command. */
export const COPY_MARKS: Readonly<Record<string, string>> = {
  compact: "compact",
  repair: "repaired",
  restore: "restored",
};

const COPY_NAME = new RegExp(`\\.(?:${Object.values(COPY_MARKS).join("|")})\\.(?:\\w+|\\*|\\{.*\\})(?:\\.gz)?$`);

/** Whether a file name or glob is that of such a copy. */
export function isCopyName(name: string): boolean {
  return COPY_NAME.test(name);
}
