import { dirname } from "node:path";
import { ensure } from "../collections.js";
import { folderOf, prefixFor, type SpillFinder } from "../store/locate.js";
import { type Outline, partsWithPointers } from "../transcript/outline.js";
import { pointersOf } from "../transcript/parts.js";
import { nameIn } from "../transcript/spill-names.js";
import type { Writer } from "./writer.js";

/** Keeps the pointers that earlier runs left in a transcript working in the output. */
export class EarlierSpills {
  /** The new form of each pointer that has been seen. It is empty where the pointer stays as it is. */
  readonly #repointed = new Map<string, string>();

  /** `prefix` is what new pointers begin with, or null where the run has no store. */
  constructor(
    readonly finder: SpillFinder,
    readonly outputPath: string,
    readonly prefix: string | null,
  ) {}

  /** A relative pointer stops working in another folder, so it then points at a copy in the new store. */
  readonly repoint = (pointer: string): string =>
    ensure(this.#repointed, pointer, () => this.#moved(pointer)) || pointer;

  #moved(pointer: string): string {
    const { finder } = this;
    const folder = folderOf(this.outputPath);
    if (folderOf(finder.transcriptPath) === folder || !finder.readRelative(pointer)) return "";
    // Without a store of its own, the output points at the spill where it lies.
    return (this.prefix ?? prefixFor(dirname(finder.find(pointer) ?? ""), folder)) + nameIn(pointer);
  }

  /** Copies the spills whose pointers were moved, and notes the others as still in use. */
  keep({ messages }: Outline, writer: Pick<Writer, "spill" | "useSpill">): void {
    for (const pointer of partsWithPointers(messages).flatMap(pointersOf)) {
      const content = this.prefix !== null && this.#repointed.get(pointer) && this.finder.readRelative(pointer);
      if (content) writer.spill(nameIn(pointer), content);
      else writer.useSpill(nameIn(pointer));
    }
  }
}
