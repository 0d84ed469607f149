import { hash } from "node:crypto";
import { pushTo } from "../../collections.js";
import type { Row } from "../../transcript/rows.js";
import type { Link } from "./chain.js";
import type { SessionPlan } from "./format.js";

interface ChainShape<Entry> {
  /** Every link, in file order. */
  links: readonly Entry[];
  /** The links that the client loads, in its order: the path, and records that it recovers beside it. */
  order: readonly Entry[];
  /** Cuts a hash to the client's form of id. */
  formatId(hex: string): string;
  /** For a dropped link on the path, the record off the path that becomes its child's parent. */
  detours?: ReadonlyMap<Entry, Entry>;
}

/** Works out parent ids for a chain that loses some records and gains others. */
export class Relinker<Entry extends Link> {
  readonly #survivors = new Map<Entry, Entry | undefined>();
  /** Inserted ids by the link of the path that they follow; undefined stands for the root. */
  readonly #followers = new Map<Entry | undefined, string[]>();
  /** New parents that are not simply the nearest surviving ancestor, by the child's id. */
  readonly #assigned = new Map<string, string | null>();

  constructor(
    readonly plan: SessionPlan,
    readonly shape: ChainShape<Entry>,
  ) {
    this.#placeInsertions();
    this.#relinkPath();
    this.#mendBreaks();
  }

  /**
   * A new record's id. It is derived from the file, so the same input gives the same id and a later run a different
   * one.
   */
  insertedId(row: Row, side: "before" | "after", index: number): string {
    const { links } = this.shape;
    const seed = [links.at(-1)?.id, links.length, row.item?.index ?? row.line, side, index];
    return this.shape.formatId(hash("sha256", seed.join()));
  }

  parentOfInserted(id: string): string | null {
    return this.#assigned.get(id) ?? null;
  }

  /** The ids that take a link's place in a list of ids. */
  replacementsOf(link: Entry): string[] {
    return [...(this.plan.dropped.has(link.row) ? [] : [link.id]), ...(this.#followers.get(link) ?? [])];
  }

  /** The link itself if it stays, or else its nearest ancestor that does. */
  survivor(start: Entry | undefined): Entry | undefined {
    const passed = new Set<Entry>();
    let link = start;
    while (link && this.plan.dropped.has(link.row)) {
      const circular = passed.has(link);
      passed.add(link);
      link = circular ? undefined : this.#survivors.has(link) ? this.#survivors.get(link) : link.parent;
    }
    for (const dropped of passed) this.#survivors.set(dropped, link);
    return link;
  }

  /** The new parent id of a surviving link, or undefined where the stored one still holds. */
  newParent(link: Entry): string | null | undefined {
    if (this.#assigned.size > 0 && this.#assigned.has(link.id)) return this.#assigned.get(link.id);
    const stored = typeof link.stored === "string" ? link.parent : link.stored;
    if (!stored || !this.plan.dropped.has(stored.row)) return undefined;
    const parent = this.survivor(stored);
    return parent && parent !== link ? parent.id : link.onPath ? this.#rootParent() : null;
  }

  /**
   * If the path starts at a missing parent, its new first record names that parent too, so that the break is still
   * reported.
   */
  #rootParent(): string | null {
    const stored = this.shape.order[0]?.stored;
    return typeof stored === "string" ? stored : null;
  }

  /**
   * Gives each broken link a parent: the nearest earlier record that does not descend from it, so that no cycle forms.
   */
  #mendBreaks(): void {
    const { links } = this.shape;
    const { relinked } = this.plan;
    /** An ancestor of each link that has been walked or mended, which shortens the next walk. */
    const above = new Map<Entry, Entry>();
    const rootOf = (start: Entry): Entry => {
      const line = new Set([start]);
      let root = start;
      for (root of line) {
        const parent = above.get(root) ?? (relinked.has(root.row) ? undefined : root.parent);
        if (parent) line.add(parent);
      }
      for (const entry of line) if (entry !== root) above.set(entry, root);
      return root;
    };
    for (const [index, link] of relinked.size > 0 ? links.entries() : []) {
      if (!relinked.has(link.row)) continue;
      let at = index - 1;
      while (at >= 0 && rootOf(links[at] as Entry) === link) at--;
      const parent = links[at];
      if (parent) above.set(link, parent);
      this.#assigned.set(link.id, parent?.id ?? null);
    }
  }

  #placeInsertions(): void {
    if (this.plan.before.size + this.plan.after.size === 0) return;
    let host: Entry | undefined;
    const place = (row: Row, side: "before" | "after"): void => {
      const count = this.plan[side].get(row) ?? 0;
      for (let index = 0; index < count; index++) pushTo(this.#followers, host, this.insertedId(row, side, index));
    };
    for (const link of this.shape.order) {
      place(link.row, "before");
      if (link.onPath) host = link;
      place(link.row, "after");
    }
  }

  /**
   * Joins a detour's branch to the path. Its first surviving record becomes the child of whatever replaced its old
   * parent.
   */
  #attachBranch(detour: Entry, tips: ReadonlyMap<Entry | undefined, string | null>): void {
    let [top, link]: [Entry, Entry | undefined] = [detour, detour];
    for (; link && !link.onPath; link = link.parent) if (!this.plan.dropped.has(link.row)) top = link;
    const tip = tips.get(link);
    if (tip !== undefined) this.#assigned.set(top.id, tip);
  }

  #relinkPath(): void {
    if (this.#followers.size === 0 && !this.shape.detours?.size) return;
    let tip = this.#rootParent();
    let diverted = false;
    const tips = new Map<Entry | undefined, string | null>();
    for (const link of [undefined, ...this.shape.order.filter(({ onPath }) => onPath)]) {
      const detour = link && this.shape.detours?.get(link);
      if (link && !this.plan.dropped.has(link.row)) {
        if (diverted) this.#assigned.set(link.id, tip);
        [tip, diverted] = [link.id, false];
      } else if (link) tips.set(link, tip);
      if (detour) {
        this.#attachBranch(detour, tips);
        [tip, diverted] = [detour.id, true];
      }
      for (const id of this.#followers.get(link) ?? []) {
        this.#assigned.set(id, tip);
        [tip, diverted] = [id, true];
      }
    }
  }
}
