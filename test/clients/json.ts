export type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const object = (value: unknown): Json => (isObject(value) ? value : {});

export const objects = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isObject) : []);

/** Damaged lines count as empty records, since the client's reaction to them is under test. */
export function parseRecord(line: string): Json {
  try {
    return object(JSON.parse(line.trim()));
  } catch {
    return {};
  }
}

export const parseRecords = (bytes: Buffer): Json[] => bytes.toString().split("\n").map(parseRecord);

export const isUuid = (value: unknown): value is string => typeof value === "string" && /^[0-9a-f-]{36}$/i.test(value);
