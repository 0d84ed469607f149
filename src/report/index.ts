import { github } from "./github.js";
import { json } from "./json.js";
import { pretty } from "./pretty/index.js";
import type { Screen } from "./terminal.js";
import type { Report } from "./types.js";

/** Gives the lines to print. */
export type Reporter = (report: Report, screen: Screen) => string[];

export const REPORTERS = { pretty, json, github } satisfies Record<string, Reporter>;
export type ReporterName = keyof typeof REPORTERS;
