import type { Chain, Link } from "../../formats/shared/chain.js";
import type { UsageKeys } from "../../formats/shared/usage.js";
import type { JsonObject } from "../../json/value.js";
import type { Message } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";

export interface PiLink extends Link {
  type: unknown;
  message: Message | undefined;
  /** An aborted or failed reply, which pi keeps but does not send. */
  failed: boolean;
  usage: number;
  /** Another entry that this one names, and the key under which it does. */
  reference: { key: string; target: PiLink } | undefined;
}

/** Everything that the writer needs of a session. */
export interface PiRecords {
  header: Row | undefined;
  chain: Chain<PiLink>;
  path: PiLink[];
  /** The API, provider and model of the newest reply. */
  author?: JsonObject;
}

export const USAGE: UsageKeys = {
  inputs: ["cacheRead", "cacheWrite", "input"],
  output: "output",
  total: "totalTokens",
};

/** The replies whose usage pi may act on: the newest complete one, and any failed ones after it. */
export function newestUsage(links: readonly PiLink[]): PiLink[] {
  const counted = links.filter((link) => link.usage > 0);
  return counted.slice(
    Math.max(
      0,
      counted.findLastIndex((link) => !link.failed),
    ),
  );
}
