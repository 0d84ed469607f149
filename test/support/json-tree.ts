// JSON as it was written: a tree that keeps every byte, which JSON.parse does not.

export interface Node {
  /** The member's key, "*" in a list, or "$" for a record. */
  key: string;
  parent: Node | undefined;
  /** The spacing and comma before it. */
  gap: string;
  /** The key and colon as written. */
  label: string;
  text: string;
  children: Node[];
  /** The spacing before the closing bracket. */
  closingGap: string;
}

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const GAP = /\s*,?\s*/y;
const LABEL = new RegExp(String.raw`${STRING}\s*:\s*`, "y");
const SCALAR = new RegExp(String.raw`${STRING}|[\w.+-]+`, "y");

/** `json` must be valid, with no spacing around it. */
export function parseTree(json: string, rootKey = "$", rootParent?: Node): Node {
  let position = 0;
  const take = (token: RegExp): string => {
    token.lastIndex = position;
    if (!token.test(json)) throw new Error(`not JSON: ${json.slice(position, position + 40)}`);
    const text = json.slice(position, token.lastIndex);
    position = token.lastIndex;
    return text;
  };
  const read = (key: string, parent: Node | undefined, gap: string, label: string): Node => {
    const node: Node = { key, parent, gap, label, text: "", children: [], closingGap: "" };
    const start = position;
    const closer = json[start] === "{" ? "}" : json[start] === "[" ? "]" : undefined;
    if (closer) {
      position++;
      for (node.closingGap = take(GAP); json[position] !== closer; node.closingGap = take(GAP)) {
        const written = closer === "}" ? take(LABEL) : "";
        node.children.push(
          read(written ? written.slice(1, written.lastIndexOf('"')) : "*", node, node.closingGap, written),
        );
      }
      position++;
    } else take(SCALAR);
    node.text = json.slice(start, position);
    return node;
  };
  return read(rootKey, rootParent, "", "");
}

export const descendantsOf = (node: Node): Node[] => [node, ...node.children.flatMap(descendantsOf)];
export const ancestorsOf = (node: Node): Node[] => [node, ...(node.parent ? ancestorsOf(node.parent) : [])];

export function pathOf(node: Node): string {
  const step = node.key === "*" ? node.parent?.children.indexOf(node) : node.key;
  return node.parent ? `${pathOf(node.parent)}.${step}` : node.key;
}

export type Selector = (node: Node) => boolean;

const TAG_KEYS = ["type", "role", "from", "source", "part_kind"];

function stepOf(step: string): Selector {
  const [, keys, tags] = /^([^[]*)(?:\[(.+)\])?$/.exec(step) ?? [];
  const [names, values] = [keys ? keys.split("|") : undefined, tags?.split("|")];
  const isTag = ({ key, text }: Node) =>
    values?.includes(`${key}:`) || (TAG_KEYS.includes(key) && values?.includes(text.slice(1, -1)));
  return (node) => (!names || names.includes(node.key)) && (!values || node.children.some(isTag));
}

/**
 * Selects the nodes whose path ends in one of the patterns, so a message may lie anywhere. A step is `key`, `*` for a
 * list's item or `$` for the record. `[tag]` demands an object of that type or role, and `[key:]` one that has the
 * key. `|` separates alternatives.
 */
export function selector(patterns: readonly string[]): Selector {
  const upwards = patterns.map((pattern) => pattern.split(".").map(stepOf).reverse());
  const matches = (steps: Selector[], node: Node | undefined, index = 0): boolean =>
    index === steps.length || (!!node && !!steps[index]?.(node) && matches(steps, node.parent, index + 1));
  return (node) => upwards.some((steps) => matches(steps, node));
}
