/** The keys of a record that a reader looks at. Under `true` it may look at anything. */
export interface WantedKeys {
  readonly [key: string]: WantedKeys | true;
}

export const wholly = (...keys: string[]): WantedKeys => Object.fromEntries(keys.map((key) => [key, true]));
