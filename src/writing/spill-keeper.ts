import { dirname } from "node:path";
import { ensure } from "../collections.js";
import type { Format } from "../formats/shared/format.js";
import type { Spiller } from "../rewrite/spills.js";
import { folderOf, prefixFor } from "../store/locate.js";
import { type Outline, partsWithPointers, pointersOf } from "../transcript/outline.js";
import { nameIn } from "../transcript/spill-names.js";
import { plannedPath, storePlace } from "./target.js";
import type { Task } from "./task.js";

export interface Shelf {
  put: Spiller;
  /** Notes that the output points at a spill that is not put, which keeps `clean` from removing it. */
  use(name: string): void;
}

/** Sees to it that the pointers in an output work, also those of earlier runs. */
export class SpillKeeper {
  /** Null under `--discard`. */
  readonly prefix: string | null;
  readonly #repointed = new Map<string, string>();

  constructor(
    readonly task: Task,
    format: Format | undefined,
    readonly shelf: Shelf,
  ) {
    this.prefix = task.settings.discard ? null : storePlace(task, format).prefix;
  }

  /** A relative pointer stops working in another folder, so its spill is to be copied to the new store. */
  readonly repoint = (pointer: string): string =>
    ensure(this.#repointed, pointer, () => this.#moved(pointer)) || pointer;

  #moved(pointer: string): string {
    const { job, spills } = this.task;
    const folder = folderOf(plannedPath(this.task));
    if (folderOf(job.path) === folder || !spills.readRelative(pointer)) return "";
    // Without a store of its own, the output points at the spill where it lies.
    return (this.prefix ?? prefixFor(dirname(spills.find(pointer) ?? ""), folder)) + nameIn(pointer);
  }

  /** Copies the spills that earlier pointers in the output need. */
  keepSpillsOf({ messages }: Outline): void {
    for (const pointer of partsWithPointers(messages).flatMap(pointersOf)) {
      const content =
        this.prefix !== null && this.#repointed.get(pointer) ? this.task.spills.readRelative(pointer) : undefined;
      if (content) this.shelf.put(nameIn(pointer), content);
      else this.shelf.use(nameIn(pointer));
    }
  }
}
