export function pushTo<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}

/** The value under `key`, created on first use. */
export function ensure<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const value = create();
  map.set(key, value);
  return value;
}

export function sumOf<Item>(items: Iterable<Item>, measure: (item: Item) => number): number {
  let sum = 0;
  for (const item of items) sum += measure(item);
  return sum;
}

/** Adds each number in `more` to the one under the same key. */
export function addNumbers<Figures extends object>(sum: Figures, more: Figures): void {
  const numbers = sum as Record<string, number>;
  for (const [key, value] of Object.entries(more))
    if (typeof value === "number") numbers[key] = (numbers[key] ?? 0) + value;
}

/**
 * Caches the result for each argument, which must not change afterwards. The result is stored on the argument itself,
 * because a WeakMap's entries survive minor garbage collections and would keep a dataset's conversations in memory.
 */
export function memoised<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const result = Symbol();
  return (key) => {
    if (!(result in key)) Object.defineProperty(key, result, { value: compute(key) });
    return (key as { [result]: Value })[result];
  };
}

/** Binary search for the least number from 1 to `most` that passes. Gives `most` if no smaller one does. */
export function leastThat(passes: (count: number) => boolean, most: number): number {
  let [failing, passing] = [0, most];
  while (passing - failing > 1) {
    const middle = Math.floor((failing + passing) / 2);
    if (passes(middle)) passing = middle;
    else failing = middle;
  }
  return passing;
}
