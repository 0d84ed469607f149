import { identifier } from "../../text.js";
import type { Row } from "../../transcript/rows.js";
import type { PartReader } from "./part-reader.js";

/** A record in a session whose conversation is a chain of parent ids. */
export interface Link {
  row: Row;
  id: string;
  /** The parent as stored: the record itself, its id while that is unknown, or null for a root. */
  stored: this | string | null;
  /** The record that the client treats as the parent. */
  parent: this | undefined;
  onPath: boolean;
}

export class Chain<Entry extends Link> {
  /** In file order. */
  readonly links: Entry[] = [];
  /** False where the file stores no parent ids, and each record simply follows the one before. */
  stored = false;
  /**
   * The links whose parent is missing or closes a cycle. Repair may reconnect any record, so none counts as history.
   */
  readonly breaks = new Set<Entry>();
  readonly #byId = new Map<string, Entry>();

  get(id: unknown): Entry | undefined {
    return typeof id === "string" ? this.#byId.get(id) : undefined;
  }

  /** The value for a new link's `stored`. Holding the parent, rather than its id, saves a string for each row. */
  resolve(parentId: unknown): Entry | string | null {
    const previous = this.links[this.links.length - 1];
    if (previous && previous.id === parentId) return previous;
    return this.get(parentId) ?? (typeof parentId === "string" && parentId !== "" ? parentId : null);
  }

  add(link: Entry): void {
    this.links.push(link);
    this.#byId.set(link.id, link);
  }

  /** Settles parents that were written after their children, and reports those never written. */
  close(parts: PartReader): void {
    for (const link of this.links as Link[]) {
      if (typeof link.stored === "string") link.stored = this.get(link.stored) ?? link.stored;
      if (typeof link.stored !== "string") link.parent = link.stored ?? undefined;
      else {
        const fault = `parent ${identifier(link.stored)} is not in the file, so earlier history is lost on resume`;
        this.#reportBreak(link as Entry, fault, parts);
      }
    }
  }

  #reportBreak(link: Entry, fault: string, parts: PartReader): void {
    this.breaks.add(link);
    parts.defect("broken-chain", link.row, fault);
  }

  /** The links from the root down to `leaf`. */
  pathTo(leaf: Entry | undefined, parts: PartReader): Entry[] {
    const path: Entry[] = [];
    for (let link = leaf; link; link = link.parent) {
      link.onPath = true;
      path.push(link);
      if (!link.parent?.onPath) continue;
      this.#reportBreak(link, `parent ${identifier(link.parent.id)} is its own descendant`, parts);
      link.parent = undefined;
    }
    return path.reverse();
  }
}
