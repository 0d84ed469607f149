import { dirname, join } from "node:path";
import { isExpected } from "../errors.js";
import { STORE_NAME } from "../transcript/spill-names.js";
import { formerStoresOf } from "./locate.js";
import { type Fingerprint, listRecords, withRecord } from "./undo-record.js";

/** What each fork was made from, by the fork's id, as far as the stores of these session files tell. */
export async function forkInputs(paths: readonly string[]): Promise<Map<string, Fingerprint>> {
  const onePerFolder = [...new Map(paths.map((path) => [dirname(path), path])).values()];
  const stores = new Set(onePerFolder.flatMap((path) => [join(dirname(path), STORE_NAME), ...formerStoresOf(path)]));
  const inputs = new Map<string, Fingerprint>();
  const unlessUnreadable = (error: unknown): void => {
    if (!isExpected(error)) throw error;
  };
  const readStore = async (store: string): Promise<void> => {
    for (const { path } of listRecords(store)) {
      await withRecord(path, ({ sessionId, input, relabelled }) => {
        if (sessionId !== undefined && !relabelled) inputs.set(sessionId, input);
      }).catch(unlessUnreadable);
    }
  };
  for (const store of stores) await readStore(store).catch(unlessUnreadable);
  return inputs;
}
