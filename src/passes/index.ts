import { budget } from "./budget.js";
import { evict } from "./evict.js";
import { inputs } from "./inputs.js";
import { MENDING_PASSES } from "./mending.js";
import type { Pass } from "./pass.js";
import { prune } from "./prune.js";
import { dropReasoning } from "./reasoning.js";
import { repoint } from "./repoint.js";
import { slim } from "./slim.js";
import { usage } from "./usage.js";
import { window } from "./window.js";

/** In running order. The window comes early, so that nothing is spilled for a message that goes. */
export const PASSES: readonly Pass[] = [
  repoint,
  window,
  prune,
  // Removing results can leave the window opening on a prompt, so that it no longer needs an earlier one.
  window,
  evict,
  inputs,
  dropReasoning,
  budget,
  ...MENDING_PASSES,
  slim,
  usage,
];
